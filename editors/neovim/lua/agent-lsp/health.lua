local Client = require('agent-lsp.client')
local Project = require('agent-lsp.project')
local config = require('agent-lsp.config')
local text = require('agent-lsp.text')

local health = vim.health

local M = {}

local TIMEOUT_MS = 10000

---@param project agent.Project
---@param method string
---@return any result, string? problem
local function ask(project, method)
  local answer
  project.client:request(method, nil, function(err, result)
    answer = { result, err and (err.message or project.client.problem) }
  end)
  vim.wait(TIMEOUT_MS, function()
    return answer ~= nil
  end)
  answer = answer or { nil, 'the server does not answer' }
  return answer[1], answer[2]
end

---@param problem string?
---@param report fun(message: string)
---@param otherwise string
local function judge(problem, report, otherwise)
  (problem and report or health.ok)(text.line(problem or otherwise))
end

---@param status agent.Status
local function check_status(status)
  local files = #status.configFiles > 0 and table.concat(status.configFiles, ', ') or 'the defaults'
  health.ok('Server ' .. text.line(status.version))
  judge(status.configProblem, health.error, 'Configuration: ' .. files)
  judge(status.modelProblem, health.error, ('Model: %s, in %s mode'):format(status.model, status.mode))
  judge(status.sandboxProblem, health.warn, 'Commands can run in the sandbox')
  if status.untrusted then
    health.warn("This project's settings are ignored", 'Look at them with :Agent trust')
  end
  health.info('Store: ' .. status.storePath)
  health.info('Log: ' .. status.logPath)
end

function M.check()
  health.start('agent-lsp')
  local missing = Client.missing()
  judge(missing, health.error, 'Program: ' .. vim.fn.exepath(config.values.cmd[1]))
  if missing then
    return
  end
  -- The report's own buffer is the current one.
  local project = vim.api.nvim_buf_call(math.max(vim.fn.bufnr('#'), 0), Project.get)
  health.info('Project: ' .. project.root)
  local status, problem = ask(project, 'workspace/status')
  if not status then
    return health.error(text.line(problem), "See the server's messages in " .. vim.lsp.log.get_filename())
  end
  check_status(status)
  for _, server in ipairs((ask(project, 'mcp/list') or {}).servers or {}) do
    local name = 'MCP server ' .. server.name .. ': '
    judge(server.problems and name .. table.concat(server.problems, '; '), health.warn, name .. server.state)
  end
end

return M
