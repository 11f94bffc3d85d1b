-- Shows stored text in a tab page of its own, away from the user's windows and diffs.
local task = require('agent-lsp.task')
local text = require('agent-lsp.text')
local window = require('agent-lsp.ui.window')

local api = vim.api

local M = {}

---@class agent.Viewer
---@field bufs integer[]
---@field close fun() Closes the windows that were opened for it.

---@param panes { label: string, lines: string[] }[] Two are compared.
---@param path? string Decides the file type.
---@param hint? string Names further keys.
---@return agent.Viewer
function M.open(panes, path, hint)
  hint = text.join({ hint or false, 'q close' })
  local origin, viewer = api.nvim_get_current_win(), { bufs = {} }
  function viewer.close()
    local inside = vim.list_contains(viewer.bufs, api.nvim_get_current_buf())
    for _, buf in ipairs(vim.tbl_filter(api.nvim_buf_is_valid, viewer.bufs)) do
      api.nvim_buf_delete(buf, { force = true })
    end
    if inside and api.nvim_win_is_valid(origin) then
      api.nvim_set_current_win(origin)
    end
  end
  for i, pane in ipairs(panes) do
    local buf = api.nvim_create_buf(false, true)
    viewer.bufs[i] = buf
    api.nvim_buf_set_lines(buf, 0, -1, true, pane.lines)
    vim.bo[buf].modifiable = false
    vim.bo[buf].bufhidden = 'wipe'
    vim.cmd((i == 1 and 'tab' or 'vertical rightbelow') .. ' sbuffer ' .. buf)
    vim.bo[buf].filetype = path and vim.filetype.match({ filename = path, buf = buf }) or ''
    vim.wo[0][0].winbar = ' '
      .. window.bar('AgentTitle', pane.label)
      .. '%='
      .. window.bar('AgentMuted', i == #panes and hint or '')
      .. ' '
    window.map(buf, 'q', 'Close', viewer.close)
    if #panes > 1 then
      vim.cmd.diffthis()
    end
  end
  return viewer
end

---Compares two stored contents of a file. An absent hash stands for no file.
---@param project agent.Project
---@param path string
---@param sides { label: string, hash: string? }[]
---@param hint? string
---@return agent.Viewer
function M.diff(project, path, sides, hint)
  local panes = {}
  for i, side in ipairs(sides) do
    local content = side.hash and project:call('content/read', { hash = side.hash }) or {}
    task.need(not content.data, path .. ' is not text')
    panes[i] = { label = path .. ' · ' .. side.label, lines = text.lines(content.text) }
  end
  return M.open(panes, path, hint)
end

return M
