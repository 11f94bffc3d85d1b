---@class agent.WindowOptions
---@field side? 'left'|'right'
---@field width? number Columns, or below 1 a share of the screen.
---@field input_height? integer The prompt grows from this many lines.

---@alias agent.Keys table<string, string|false>

---@class agent.Options
---@field cmd? string[] The server's command.
---@field root? fun(buf: integer): string? A buffer's project root; nil for the default.
---@field window? agent.WindowOptions
---@field auto_review? boolean Show the agent's changes in file buffers without being asked.
---@field keys? table<'chat'|'approval'|'input'|'review'|'rewind', agent.Keys> Buffer-local keys by action; false removes one.

---@class agent.Config
local defaults = {
  cmd = { 'agent-lsp' },
  ---@type fun(buf: integer): string?
  root = function()
    return nil
  end,
  window = { side = 'right', width = 0.4, input_height = 3 },
  auto_review = true,
  ---@type table<string, agent.Keys>
  keys = {
    chat = {
      open = '<CR>',
      input = 'i',
      switch = '<Tab>',
      cancel = '<C-c>',
      rewind = 'R',
      parent = '-',
      next_prompt = ']]',
      prev_prompt = '[[',
      close = 'q',
      help = 'g?',
    },
    approval = { approve = 'a', always = 'A', reject = 'r', diff = 'd' },
    input = {
      send = '<CR>',
      send_insert = '<C-s>',
      queue = '<C-q>',
      switch = '<Tab>',
      cancel = '<C-c>',
      close = 'q',
      help = 'g?',
    },
    review = { next = ']c', prev = '[c', keep = 'dp', revert = 'do' },
    rewind = { apply = '<CR>', toggle = 'x', scope = 's', diff = 'd' },
  },
}

local M = { values = defaults }

---@param given table
---@param known table
---@param prefix string
---@return string? problem
local function check(given, known, prefix)
  for key, value in pairs(given) do
    local name, default = prefix .. key, known[key]
    if default == nil then
      local names = vim.tbl_keys(known)
      table.sort(names)
      return ('unknown option %s; use one of %s'):format(name, table.concat(names, ', '))
    elseif type(value) ~= type(default) and not (value == false and name:find('^keys%..+%.')) then
      return ('%s must be a %s, not a %s'):format(name, type(default), type(value))
    end
    local problem = type(value) == 'table' and name ~= 'cmd' and check(value, default, name .. '.')
    if problem then
      return problem
    end
  end
end

---@param values agent.Config
---@return string? problem
local function check_values(values)
  local window = values.window
  if type(values.cmd[1]) ~= 'string' then
    return "cmd must be a list of words, such as { 'agent-lsp' }"
  elseif window.side ~= 'left' and window.side ~= 'right' then
    return "window.side must be 'left' or 'right'"
  elseif window.width <= 0 or window.input_height < 1 then
    return 'window.width and window.input_height must be positive'
  end
end

---Wrong options are reported, and leave the settings as they were.
---@param options agent.Options
function M.set(options)
  local values = vim.tbl_deep_extend('force', defaults, options)
  local problem = check(options, defaults, '') or check_values(values)
  if problem then
    vim.notify('agent-lsp: setup: ' .. problem, vim.log.levels.ERROR)
  else
    M.values = values
  end
end

return M
