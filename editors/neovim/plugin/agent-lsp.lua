if vim.g.loaded_agent_lsp then
  return
end
vim.g.loaded_agent_lsp = true

if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('agent-lsp needs Neovim 0.11 or later', vim.log.levels.ERROR)
  return
end

vim.api.nvim_create_user_command('Agent', function(command)
  require('agent-lsp.commands').execute(command)
end, {
  desc = 'Talk to the coding agent',
  nargs = '*',
  range = true,
  complete = function(lead, line, column)
    return require('agent-lsp.commands').complete(lead, line:sub(1, column))
  end,
})

---@param mode string
---@param colon string
---@param names string
local function plug(mode, colon, names)
  for name in names:gmatch('%S+') do
    local keys = colon .. 'Agent ' .. name .. '<CR>'
    vim.api.nvim_set_keymap(mode, '<Plug>(agent-' .. name .. ')', keys, { noremap = true, silent = true })
  end
end

plug('n', '<Cmd>', 'toggle ask add diagnostics cancel approve always reject new threads')
plug('n', '<Cmd>', 'review next prev keep revert changes rewind undo')
plug('x', ':', 'ask add diagnostics keep revert')
