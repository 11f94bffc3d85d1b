-- A scratch project and home, a scripted model, and a Neovim that is driven by its keys.
local Model = require('model')

local TIMEOUT_MS = tonumber(vim.env.AGENT_LSP_TEST_TIMEOUT_MS) or 60000

local Rig = {}
Rig.__index = Rig

Rig.repository = vim.fs.dirname(vim.fs.dirname(vim.fn.getcwd()))

-- Stands in for the user's notifier and picker.
local USER = [[
  _G.notices, _G.picks = {}, {}
  vim.notify = function(message) table.insert(notices, message) end
  vim.ui.select = function(items, opts, choose)
    local wanted = table.remove(picks, 1)
    _G.offered = vim.tbl_map(opts.format_item, items)
    for i, label in ipairs(offered) do
      if wanted and label:find(wanted, 1, true) then return choose(items[i], i) end
    end
    choose(nil)
  end
]]

function Rig.new()
  local dir = vim.uv.fs_realpath(vim.uv.fs_mkdtemp(vim.uv.os_tmpdir() .. '/agent-nvim-XXXXXX'))
  local self = setmetatable({ dir = dir, root = dir .. '/project', model = Model.start() }, Rig)
  for _, name in ipairs({ 'project', 'home', 'bin' }) do
    vim.fn.mkdir(dir .. '/' .. name)
  end
  vim.uv.fs_symlink(vim.env.AGENT_LSP_TEST_BINARY, dir .. '/bin/agent-lsp')
  self.env = vim.tbl_extend('error', self.model:http('/env?provider=anthropic'), {
    HOME = dir .. '/home',
    AGENT_LSP_HOME = dir .. '/home/data',
    PATH = table.concat({ dir .. '/bin', vim.fs.dirname(vim.fn.exepath('git')), '/usr/bin', '/bin' }, ':'),
    LANG = 'C.UTF-8',
  })
  return self
end

-- opts: mode, files (path to content), open (a path), args (in place of those that load the plugin).
function Rig:start(opts)
  opts = opts or {}
  for path, content in pairs(opts.files or {}) do
    self:write(path, content)
  end
  self.env.AGENT_LSP_MODE = opts.mode or self.env.AGENT_LSP_MODE
  local load = { '--cmd', ('lua vim.opt.runtimepath:prepend(%q)'):format(Rig.repository) }
  local command = vim.list_extend({ vim.v.progpath, '--clean', '-n', '--embed', '--headless' }, opts.args or load)
  self.channel = vim.fn.jobstart(command, { rpc = true, cwd = self.root, env = self.env, clear_env = true })
  self:expect('vim.v.vim_did_enter', 1)
  self:lua('vim.o.columns, vim.o.lines = 160, 50')
  self:lua(USER)
  if opts.open then
    self:cmd('edit ' .. opts.open)
  end
end

function Rig:quit()
  if self.channel then
    pcall(vim.rpcnotify, self.channel, 'nvim_input', '<C-\\><C-n>:qall!<CR>')
    if vim.fn.jobwait({ self.channel }, 10000)[1] == -1 then
      vim.fn.jobstop(self.channel)
    end
    self.channel = nil
  end
end

function Rig:write(path, content)
  vim.fn.mkdir(vim.fs.dirname(self.root .. '/' .. path), 'p')
  local file = assert(io.open(self.root .. '/' .. path, 'wb'))
  file:write(content)
  file:close()
end

function Rig:read(path)
  local file = io.open(self.root .. '/' .. path, 'rb')
  local content = file and file:read('*a')
  return file and file:close() and content
end

function Rig:lua(code, ...)
  local result = vim.rpcrequest(self.channel, 'nvim_exec_lua', code, { ... })
  if result ~= vim.NIL then
    return result
  end
end

function Rig:eval(expression)
  return self:lua('return ' .. expression)
end

function Rig:cmd(command)
  vim.rpcrequest(self.channel, 'nvim_command', command)
end

function Rig:keys(keys)
  vim.rpcrequest(self.channel, 'nvim_input', keys)
end

-- Runs a command that opens pickers, and chooses the items whose labels hold these texts.
function Rig:pick(command, ...)
  self:lua('_G.picks = ...', { ... })
  self:keys(command)
  self:await('the picker', function()
    return self:eval('#picks == 0')
  end)
end

function Rig.same(got, want)
  assert(vim.deep_equal(got, want), ('got %s, want %s'):format(vim.inspect(got), vim.inspect(want)))
end

function Rig.holds(text, part)
  assert(text:find(part, 1, true), ('no %q in:\n%s'):format(part, text))
end

function Rig:await(what, condition)
  local deadline = vim.uv.hrtime() + TIMEOUT_MS * 1e6
  while not condition() do
    assert(vim.uv.hrtime() < deadline, 'timed out waiting for ' .. what .. ' in ' .. self.dir)
    vim.wait(10)
  end
end

function Rig:expect(expression, want)
  self:await(expression .. ' to be ' .. vim.inspect(want), function()
    return vim.deep_equal(self:eval(expression), want)
  end)
end

function Rig:expect_file(path, want)
  self:await(path .. ' to hold ' .. vim.inspect(want), function()
    return self:read(path) == want
  end)
end

-- The text of the buffers with this file type or file name.
function Rig:text(name)
  return self:lua(
    [[
    local name, lines = ..., {}
    for _, buf in ipairs(vim.api.nvim_list_bufs()) do
      if vim.bo[buf].filetype == name or vim.fs.basename(vim.api.nvim_buf_get_name(buf)) == name then
        vim.list_extend(lines, vim.api.nvim_buf_get_lines(buf, 0, -1, false))
      end
    end
    return table.concat(lines, '\n')]],
    name
  )
end

function Rig:screen()
  return self:lua([[
    vim.cmd.redraw()
    local rows = {}
    for row = 1, vim.o.lines do
      local cells = {}
      for col = 1, vim.o.columns do cells[col] = vim.fn.screenstring(row, col) end
      rows[row] = table.concat(cells):gsub('%s+$', '')
    end
    return table.concat(rows, '\n')]])
end

function Rig:see(part)
  self:await(vim.inspect(part) .. ' on the screen', function()
    return self:screen():find(part, 1, true)
  end)
end

function Rig:miss(part)
  self:await(vim.inspect(part) .. ' to leave the screen', function()
    return not self:screen():find(part, 1, true)
  end)
end

function Rig:notice(part)
  self:await('the notice ' .. vim.inspect(part), function()
    return self:eval('table.concat(notices, "\\n")'):find(part, 1, true)
  end)
end

function Rig:state(want)
  self:expect('(require("agent-lsp").status() or {}).state', want)
end

-- Sends a message and waits for its turn to end.
function Rig:turn(message, ...)
  self.model:script(...)
  self:lua([[
    _G.ended = false
    vim.api.nvim_create_autocmd('User', { pattern = 'AgentLspTurnCompleted', once = true, command = 'lua ended = true' })
  ]])
  self:cmd('Agent ask ' .. message)
  self:expect('ended', true)
  self:state('idle')
end

function Rig:focus(filetype)
  self:keys('<C-\\><C-n>')
  self:lua(
    [[
    for _, win in ipairs(vim.api.nvim_tabpage_list_wins(0)) do
      if vim.bo[vim.api.nvim_win_get_buf(win)].filetype == ... then vim.api.nvim_set_current_win(win) end
    end]],
    filetype
  )
end

-- A request of the test's own, on the plugin's connection.
function Rig:request(method, params)
  return self:lua(
    [[
    local method, params = ...
    local client = vim.lsp.get_clients({ name = 'agent-lsp' })[1]
    local answer = client:request_sync(method, params, 60000)
    return answer.result or error(vim.inspect(answer))]],
    method,
    params or vim.empty_dict()
  )
end

function Rig:kill_server()
  vim.uv.kill(self:request('workspace/status').pid, 'sigkill')
end

function Rig.use(name, args)
  return { calls = { { name = name, args = args } } }
end

function Rig.edit(path, old, new)
  return Rig.use('edit_file', { path = path, old_text = old, new_text = new })
end

-- An error in a callback does not reach the test, so it is looked for afterwards.
function Rig:verify()
  if self.channel then
    local messages = self:eval('vim.fn.execute("messages")')
    assert(not messages:find('stack traceback') and not messages:find('E%d+:') and not messages:find('Error'), messages)
  end
  Rig.same(self.model:http('/violations'), {})
end

function Rig:describe()
  if not self.channel or vim.rpcrequest(self.channel, 'nvim_get_mode').blocking then
    return 'Neovim is not running, or waits for a key'
  end
  return self:screen():gsub('\n[~ │]*%f[\n]', '')
    .. self:eval('vim.fn.execute("messages") .. "\\n" .. vim.inspect(notices)')
end

function Rig:stop_server(root)
  vim.system({ vim.env.AGENT_LSP_TEST_BINARY, 'stop' }, { cwd = root, env = self.env, clear_env = true }):wait()
end

function Rig:close()
  self:quit()
  self:stop_server(self.root)
  self.model:stop()
  vim.fn.delete(self.dir, 'rf')
end

return Rig
