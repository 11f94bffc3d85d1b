-- The :Agent command.
local Project = require('agent-lsp.project')
local approvals = require('agent-lsp.approvals')
local review = require('agent-lsp.review')
local rewind = require('agent-lsp.rewind')
local settings = require('agent-lsp.settings')
local task = require('agent-lsp.task')
local threads = require('agent-lsp.threads')
local turns = require('agent-lsp.turns')

local M = {}

---Where the user was when they gave a command.
---@class agent.Context
---@field text string What follows the subcommand.
---@field buf integer
---@field line integer
---@field first? integer The range, if one was given.
---@field last? integer
---@field turn? string The turn under the cursor, in the chat.

---@class agent.Command
---@field [1] fun(project: agent.Project, context: agent.Context)
---@field takes? true|string[] Any text, or one of these words.
---@field slash? string Describes it as a /command of the prompt.

---@param project agent.Project
local function toggle(project)
  if project.panel:is_open() then
    project.panel:close()
  else
    project.panel:focus('prompt', true)
  end
end

---@param action fun(project: agent.Project)
---@return fun(project: agent.Project)
local function plain(action)
  return function(project)
    action(project)
  end
end

---@type table<string, agent.Command>
local commands = {
  toggle = { toggle },
  ask = { turns.ask, takes = true },
  queue = { turns.queue, takes = true },
  add = { turns.add },
  diagnostics = { turns.diagnostics },
  cancel = { turns.cancel },
  resume = { turns.resume, slash = 'Continue the last turn' },
  retry = { turns.retry, slash = 'Run the last turn again' },

  approvals = { approvals.reveal },
  approve = { plain(approvals.approve) },
  always = { plain(approvals.always) },
  reject = {
    function(project, context)
      approvals.reject(project, nil, context.text:match('.+'))
    end,
    takes = true,
  },

  review = { review.review, takes = { 'off' } },
  next = { review.next },
  prev = { review.prev },
  keep = { review.keep, takes = { 'file', 'all' } },
  revert = { review.revert, takes = { 'file', 'all' } },
  changes = { review.changes, slash = "List the last turn's changes" },
  rewind = {
    function(project)
      rewind.start(project)
    end,
    slash = 'Go back to before a turn',
  },
  undo = { rewind.undo, slash = 'Undo the last rewind' },
  checkpoint = { rewind.checkpoint, takes = true },

  new = { threads.new, slash = 'Start a new thread' },
  threads = { threads.pick, slash = 'Open a saved thread' },
  search = { threads.search, takes = true },
  archived = { threads.archived },
  fork = { threads.fork, slash = 'Continue in a copy' },
  branch = { threads.branch },
  rename = { threads.rename, takes = true, slash = 'Change the title' },
  archive = { threads.archive },
  delete = { threads.delete },
  compact = { threads.compact, slash = 'Summarise older turns' },
  clear = { threads.clear, slash = "Empty the model's context" },
  context = { threads.context, slash = 'Show what fills the context' },
  export = { threads.export },

  model = { settings.model, takes = true, slash = 'Choose the model' },
  mode = { settings.mode, takes = settings.modes, slash = 'Choose what runs unasked' },
  effort = { settings.effort, takes = true, slash = 'Choose the reasoning effort' },
  rules = { settings.rules },
  trust = { settings.trust },
  jobs = { settings.jobs },
  restart = {
    function(project)
      project.client:restart()
    end,
  },
}

---@param project agent.Project
---@param name string
---@param argument string
---@param range? integer[]
local function run(project, name, argument, range)
  local takes = commands[name].takes
  if argument ~= '' and takes ~= true and not vim.list_contains(takes or {}, argument) then
    task.stop((':Agent %s takes %s'):format(name, takes and table.concat(takes, ' or ') or 'no argument'))
  end
  local block = project.panel.transcript.page:at_cursor()
  commands[name][1](project, {
    text = argument,
    buf = vim.api.nvim_get_current_buf(),
    line = vim.fn.line('.'),
    first = range and range[1],
    last = range and range[2],
    turn = block and block.data.turn,
  })
end

---@param command vim.api.keyset.create_user_command.command_args
function M.execute(command)
  local range = command.range > 0 and { command.line1, command.line2 } or nil
  local name, argument = vim.trim(command.args):match('^(%S*)%s*(.*)')
  name = name ~= '' and name or range and 'add' or 'toggle'
  if not commands[name] then
    return task.complain(('there is no :Agent %s; send a message with :Agent ask, or see :help :Agent'):format(name))
  end
  task.run(run, Project.get(), name, argument, range)
end

---@param lead string
---@param line string Up to the cursor.
---@return string[]
function M.complete(lead, line)
  local name, rest = line:match('A%a*%s+(%S+)%s+(.*)')
  local words = not name and vim.tbl_keys(commands) or rest == lead and (commands[name] or {}).takes
  local matches = vim.tbl_filter(function(word)
    return vim.startswith(word, lead)
  end, type(words) == 'table' and words or {})
  table.sort(matches)
  return matches
end

---The subcommands that the prompt offers as /commands.
---@return { name: string, description: string }[]
function M.slash()
  local found = {}
  for name, command in vim.spairs(commands) do
    table.insert(found, command.slash and { name = name, description = command.slash } or nil)
  end
  return found
end

---Runs a message that is such a /command, unless the user or the project defines one of that name.
---@param project agent.Project
---@param message string
---@return boolean ran
function M.run_slash(project, message)
  local name, argument = message:match('^/(%l+)%f[%s%z]%s*([^\n]*)$')
  if not (commands[name] and commands[name].slash and (argument == '' or commands[name].takes)) then
    return false
  end
  for _, defined in ipairs(project:call('command/list').commands) do
    if defined.name == name then
      return false
    end
  end
  run(project, name, argument)
  return true
end

return M
