local M = {}

---Changes the defaults. The plugin works without it.
---@param options? agent.Options
function M.setup(options)
  require('agent-lsp.config').set(options or {})
end

---The state of the current project's chat, or nil before its first use.
---@return agent.Summary?
function M.status()
  local projects = package.loaded['agent-lsp.project']
  local project = projects and projects.find()
  return project and project:summary()
end

---A short summary for a statusline. It never holds a percent sign or text from a model.
---@return string
function M.statusline()
  local summary = M.status()
  return summary and require('agent-lsp.text').summary(summary) or ''
end

return M
