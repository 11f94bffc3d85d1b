-- Plugin managers put this repository's root on 'runtimepath', but the Neovim
-- plugin lives in editors/neovim.
if not vim.g.loaded_agent_lsp then
  local plugin = vim.fn.fnamemodify(debug.getinfo(1, 'S').source:sub(2), ':p:h:h') .. '/editors/neovim'
  vim.o.runtimepath = vim.o.runtimepath .. ',' .. plugin:gsub(',', '\\,')
  dofile(plugin .. '/plugin/agent-lsp.lua')
end
