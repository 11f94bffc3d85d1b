package.path = 'tests/?.lua;' .. package.path
local Rig = require('rig')

local MESSAGES, DELTAS, STARTS = 3000, 20000, 21

local function quantile(values, share)
  table.sort(values)
  return values[math.max(math.ceil(#values * share), 1)]
end

local function start_up(rig)
  local times, log = {}, rig.dir .. '/startup.log'
  local load = ('lua vim.opt.runtimepath:prepend(%q)'):format(Rig.repository)
  for i = 1, STARTS do
    vim.fn.delete(log)
    local command = { vim.v.progpath, '--clean', '--headless', '--cmd', load, '--startuptime', log, '+quit' }
    vim.system(command, { env = rig.env, clear_env = true }):wait()
    times[i] = tonumber(table.concat(vim.fn.readfile(log), '\n'):match('(%S+) +%S+: sourcing [^\n]*/agent%-lsp.lua'))
  end
  io.write(('start-up: %.2f ms (median of %d)\n'):format(quantile(times, 0.5), STARTS))
end

local function fill(rig)
  local replies = {}
  for i = 1, MESSAGES / 2 do
    replies[i] = { text = ('Reply %d has **bold** words and `code`.\n\n```lua\nlocal x = %d\n```'):format(i, i) }
  end
  rig.model:http('/script', replies)
  return rig:lua(
    [[
    local client = vim.lsp.get_clients({ name = 'agent-lsp' })[1]
    local thread, ended = client:request_sync('thread/create', { title = 'Long' }, 60000).result.thread.id, 0
    vim.api.nvim_create_autocmd('User', { pattern = 'AgentLspTurnCompleted', callback = function() ended = ended + 1 end })
    for i = 1, ... do
      client:request_sync('turn/start', { threadId = thread, input = { { type = 'text', text = 'Prompt ' .. i } } }, 60000)
      assert(vim.wait(60000, function() return ended == i end, 1))
      if i % 50 == 0 then client:request_sync('thread/clear', { threadId = thread }, 60000) end
    end]],
    #replies
  )
end

-- Times each turn of Neovim's event loop: all callbacks that ran in it, and the redraw.
local PROBE = [[
  local function cpu()
    local usage = vim.uv.getrusage()
    return (usage.utime.sec + usage.stime.sec) * 1e3 + (usage.utime.usec + usage.stime.usec) / 1e3
  end
  _G.stalls, _G.redraws = {}, 0
  vim.api.nvim_set_decoration_provider(vim.api.nvim_create_namespace('bench'), {
    on_win = function(_, _, buf) redraws = redraws + (buf == chat and 1 or 0) return false end,
  })
  local last, timer = cpu(), vim.uv.new_timer()
  timer:start(1, 1, function()
    local now = cpu()
    if now - last > 0.2 then table.insert(stalls, now - last) end
    last = now
  end)
]]

local function stream(rig, label)
  local deltas = {}
  for i = 1, DELTAS do
    local code = i % 1000 > 800
    deltas[i] = (code and (i % 2 == 0 and 'x%d = ' or '%d\n') or i % 50 == 0 and '`w%d`.\n\n' or 'w%d '):format(i)
    deltas[i] = i % 1000 == 801 and '```lua\n' or i % 1000 == 999 and '0\n```\n' or deltas[i]
  end
  deltas[DELTAS] = 'The end of ' .. label
  rig.model:script({ deltas = deltas, pauseMs = 1, hold = label })
  rig:lua('_G.stalls, _G.redraws = {}, 0')
  rig:cmd('Agent ask stream')
  rig:keys('i')
  repeat
    rig:keys('x<BS>')
    vim.wait(50)
  until rig:eval('vim.api.nvim_buf_get_lines(chat, -3, -2, false)[1]'):find(deltas[DELTAS], 1, true)
  rig.model:release(label)
  rig:state('idle')
  rig:keys('<Esc>')
  local stalls = rig:eval('stalls')
  local report = '%s: %d redraws; CPU per loop turn: median %.1f ms, 99th percentile %.1f ms, longest %.1f ms\n'
  io.write(
    report:format(label, rig:eval('redraws'), quantile(stalls, 0.5), quantile(stalls, 0.99), quantile(stalls, 1))
  )
end

local function streams(rig)
  start_up(rig)
  rig:start({ files = { ['a.txt'] = '' }, open = 'a.txt' })
  rig:turn('connect', { text = 'Here.' })
  fill(rig)
  rig:lua(
    [[_G.chat = vim.iter(vim.api.nvim_list_bufs()):find(function(b) return vim.bo[b].filetype == 'agentchat' end)]]
  )
  rig:pick(':Agent search Long<CR>', 'Long')
  rig:see('Reply ' .. MESSAGES / 2)
  rig:lua(PROBE)
  stream(rig, 'the newest page loaded')
  rig:focus('agentchat')
  rig:await('the whole thread', function()
    rig:keys('gg')
    return rig:eval('vim.api.nvim_buf_get_lines(chat, 0, 1, false)[1]') == ''
  end)
  rig:keys('G<C-w>p')
  rig:see('The end of')
  stream(rig, 'all pages loaded')
end

-- Prints how long a command takes until a condition holds and the screen is drawn.
local function time(rig, label, command, condition)
  local took = rig:lua(
    [[
    local command, condition = ...
    local began = vim.uv.hrtime()
    vim.cmd(command)
    assert(vim.wait(60000, loadstring('return ' .. condition), 1), condition)
    vim.cmd.redraw()
    return (vim.uv.hrtime() - began) / 1e6]],
    command,
    condition
  )
  io.write(('  %s: %.0f ms\n'):format(label, took))
end

local function waits(rig, size)
  io.write(('%d threads, and %d changed files\n'):format(size, size))
  local files, lines = {}, ('a line that stays\n'):rep(10) .. 'old\n'
  for i = 1, size do
    files[('src/%04d.txt'):format(i)] = lines:rep(5)
  end
  rig:start({ mode = 'full', files = files, open = 'src/0001.txt' })
  time(rig, 'opening the chat', 'Agent', 'true')
  time(rig, 'from then until a new server answers', 'echo', 'require("agent-lsp").status().state == "idle"')
  for i = 1, size do
    rig:request('thread/create', { title = 'Thread ' .. i })
  end
  time(rig, 'the thread picker', 'Agent threads', 'offered')
  rig:lua('_G.offered = nil')
  time(rig, 'searching threads', 'Agent search absent', '#notices > 0')
  rig:turn('change them', Rig.use('shell', { command = 'sed -i s/old/new/ src/*' }), { text = 'Done.' })
  rig:keys('<Esc>')
  time(rig, 'review', 'Agent review', 'vim.fn.line(".") == 11')
  time(rig, 'the next change', 'Agent next', 'vim.fn.line(".") == 22')
  rig:lua('_G.picks = { "change them" }')
  time(rig, 'the rewind preview', 'Agent rewind', 'vim.bo.filetype == "agentsheet"')
  time(rig, 'leaving a file out', 'normal x', 'vim.fn.getline("."):find("○")')
  time(rig, 'the rewind', 'execute "normal \\<CR>"', 'notices[#notices]:find("took back")')
end

for _, part in ipairs({ { 'streams', streams }, { 'waits', waits, 100 }, { 'waits', waits, 1000 } }) do
  if part[1] == (arg[1] or part[1]) then
    local rig = Rig.new()
    local ok, err = pcall(part[2], rig, part[3])
    rig:close()
    assert(ok, err)
  end
end
