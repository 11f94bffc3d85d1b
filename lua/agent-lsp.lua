-- Lets require('agent-lsp') work before plugin/agent-lsp.lua has been sourced,
-- and lets lazy.nvim find the module that takes `opts`.
local root = vim.fn.fnamemodify(debug.getinfo(1, 'S').source:sub(2), ':p:h:h')
dofile(root .. '/plugin/agent-lsp.lua')
return dofile(root .. '/editors/neovim/lua/agent-lsp/init.lua')
