-- Answers workspace/diagnostics, which the server also asks right after each edit.
local editor = require('agent-lsp.editor')
local task = require('agent-lsp.task')

local api = vim.api

local M = {}

---How long language servers get to look at a buffer that has just changed.
local PATIENCE_MS = 500

---@param buf integer
---@return boolean
local function is_checked(buf)
  return vim.iter(vim.lsp.get_clients({ bufnr = buf })):any(function(client)
    return client.name ~= 'agent-lsp'
  end)
end

---Waits until each buffer has been reported on, or patience runs out.
---@param pending table<integer, 'reloaded'|'edited'>
local function await_reports(pending)
  task.await(function(resume)
    local listener
    local function finish()
      if listener then
        api.nvim_del_autocmd(listener)
        listener = nil
        resume()
      end
    end
    listener = api.nvim_create_autocmd('DiagnosticChanged', {
      callback = function(event)
        -- A reload closes the document, and a server clears its reports before it makes new ones.
        local cleared = pending[event.buf] == 'reloaded' and #event.data.diagnostics == 0
        pending[event.buf] = cleared and 'edited' or nil
        if not next(pending) then
          vim.schedule(finish)
        end
      end,
    })
    vim.defer_fn(finish, PATIENCE_MS)
  end)
end

---@param params { uris?: string[] }
---@return { diagnostics: table[] }
function M.answer(params)
  local open, buffers, pending = editor.buffers(), {}, {}
  for _, path in ipairs(params.uris and vim.tbl_map(editor.uri_path, params.uris) or vim.tbl_keys(open)) do
    buffers[path] = open[path]
  end
  for _, buf in pairs(buffers) do
    local change = editor.catch_up(buf)
    pending[buf] = is_checked(buf) and change or nil
  end
  if next(pending) then
    await_reports(pending)
  end
  local found = {}
  for path, buf in pairs(buffers) do
    for _, item in ipairs(api.nvim_buf_is_loaded(buf) and vim.diagnostic.get(buf) or {}) do
      table.insert(found, {
        uri = vim.uri_from_fname(path),
        line = item.lnum + 1,
        column = item.col + 1,
        severity = item.severity,
        message = item.message,
        source = item.source,
      })
    end
  end
  return { diagnostics = found }
end

return M
