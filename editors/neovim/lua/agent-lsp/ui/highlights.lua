local M = {}

local links = {
  AgentTitle = 'Title',
  AgentMuted = 'Comment',
  AgentKey = 'Special',
  AgentPrompt = 'CursorLine',
  AgentPromptBar = 'Special',
  AgentTool = 'Identifier',
  AgentOk = 'DiagnosticOk',
  AgentBusy = 'DiagnosticInfo',
  AgentWarning = 'DiagnosticWarn',
  AgentError = 'DiagnosticError',
  AgentAdded = 'Added',
  AgentRemoved = 'Removed',
  AgentReviewAdd = 'DiffAdd',
  AgentReviewDelete = 'DiffDelete',
}

local function link()
  for group, target in pairs(links) do
    vim.api.nvim_set_hl(0, group, { link = target, default = true })
  end
end

function M.define()
  link()
  vim.api.nvim_create_autocmd('ColorScheme', {
    group = vim.api.nvim_create_augroup('agent-lsp.highlights', {}),
    callback = link,
  })
end

return M
