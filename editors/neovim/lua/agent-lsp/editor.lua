-- What the server may ask of the user's file buffers.
local task = require('agent-lsp.task')

local api = vim.api

local M = {}

---A larger buffer is not sent to the server, which then sees the file on disk.
local MAX_BYTES = 16 * 1024 * 1024

---Each shared buffer's file as it was when last read or written.
---@type table<integer, string>
local stamps = {}

---The buffers that the server has edited since their diagnostics were last asked for.
---@type table<integer, true>
local edited = {}

---@param buf integer
---@return string
local function stamp(buf)
  local stat = vim.uv.fs_stat(api.nvim_buf_get_name(buf))
  return stat and ('%d.%d %d'):format(stat.mtime.sec, stat.mtime.nsec, stat.size) or ''
end

---@param buf integer
---@return boolean
function M.is_file(buf)
  return api.nvim_buf_is_loaded(buf)
    and vim.bo[buf].buftype == ''
    and api.nvim_buf_get_name(buf) ~= ''
    and vim.startswith(vim.uri_from_bufnr(buf), 'file:')
end

---A buffer's file as the server names it, with links followed.
---@param buf integer
---@return string
function M.path(buf)
  return vim.fs.normalize(vim.fn.resolve(api.nvim_buf_get_name(buf)), { expand_env = false })
end

---The loaded file buffers by path.
---@return table<string, integer>
function M.buffers()
  local found = {}
  for _, buf in ipairs(vim.tbl_filter(M.is_file, api.nvim_list_bufs())) do
    found[M.path(buf)] = buf
  end
  return found
end

---@param uri string
---@return string
function M.uri_path(uri)
  return vim.fs.normalize(vim.fn.resolve(vim.uri_to_fname(uri)), { expand_env = false })
end

---Reads a clean buffer's file again as one undoable change, without a prompt.
---@param buf integer
local function reload(buf)
  if vim.bo[buf].modified then
    return
  end
  local created = stamps[buf] == '' and stamp(buf) ~= ''
  local hook = api.nvim_create_autocmd('FileChangedShell', {
    buffer = buf,
    callback = function()
      vim.v.fcs_choice = vim.v.fcs_reason == 'deleted' and '' or 'edit'
    end,
  })
  local limit = vim.o.undoreload
  vim.o.undoreload = -1
  local ok, err = pcall(api.nvim_buf_call, buf, function()
    -- For a file that appeared after its buffer did, :checktime always prompts.
    vim.cmd(created and 'silent edit' or 'silent checktime ' .. buf)
  end)
  vim.o.undoreload = limit
  pcall(api.nvim_del_autocmd, hook)
  if not ok then
    task.say(('cannot reload %s: %s'):format(vim.fn.bufname(buf), err), vim.log.levels.WARN)
  end
end

---@param changes agent.FileEvent[]
function M.reload(changes)
  local buffers = M.buffers()
  for _, change in ipairs(changes) do
    local buf = buffers[vim.fs.normalize(vim.uri_to_fname(change.uri), { expand_env = false })]
    if buf then
      reload(buf)
    end
    if buf and change.kind == 'deleted' and vim.fn.bufwinid(buf) > 0 then
      task.say(change.path .. ' was deleted; its buffer keeps the text', vim.log.levels.WARN)
    end
  end
end

---Reloads a clean buffer whose file has changed.
---@param buf integer
---@return boolean changed
function M.refresh(buf)
  local tick = vim.b[buf].changedtick
  reload(buf)
  return tick ~= vim.b[buf].changedtick
end

---Brings a buffer up to date, and says how it has changed since the last call, if it has.
---@param buf integer
---@return 'reloaded'|'edited'?
function M.catch_up(buf)
  local was_edited = edited[buf]
  edited[buf] = nil
  return M.refresh(buf) and 'reloaded' or was_edited and 'edited' or nil
end

---@param buf integer
---@param client_id integer
local function attach(buf, client_id)
  if M.is_file(buf) and api.nvim_buf_get_offset(buf, api.nvim_buf_line_count(buf)) <= MAX_BYTES then
    vim.lsp.buf_attach_client(buf, client_id)
  end
end

---Shares every file buffer, present and future, with a client.
---@param client_id integer
function M.share(client_id)
  for _, buf in pairs(M.buffers()) do
    -- The server takes text that differs from the disk for unsaved work.
    reload(buf)
    stamps[buf] = vim.bo[buf].modified and stamps[buf] or stamp(buf)
    attach(buf, client_id)
  end
  api.nvim_create_autocmd({ 'BufReadPost', 'BufNewFile', 'BufWritePost' }, {
    callback = function(event)
      if not vim.lsp.get_client_by_id(client_id) then
        return true
      end
      stamps[event.buf] = stamp(event.buf)
      attach(event.buf, client_id)
    end,
  })
end

---Sends the changes that Neovim holds back, as any notification does.
---@param client vim.lsp.Client
local function flush(client)
  client:notify('$/setTrace', { value = 'off' })
end

---Ends the current undo step, so that an edit is not undone together with the user's typing.
---@param buf integer
local function break_undo(buf)
  api.nvim_buf_call(buf, function()
    vim.cmd('let &l:undolevels = &l:undolevels')
  end)
end

---Neovim's own handler skips a stale edit and still reports success.
---@param params lsp.ApplyWorkspaceEditParams
---@param client vim.lsp.Client
---@return lsp.ApplyWorkspaceEditResult
function M.apply_edit(params, client)
  flush(client)
  local buffers, edits = M.buffers(), {}
  for _, change in ipairs(params.edit.documentChanges or {}) do
    local buf = change.textDocument and buffers[M.uri_path(change.textDocument.uri)]
    if not buf or change.textDocument.version ~= vim.lsp.util.buf_versions[buf] then
      return { applied = false, failureReason = 'the buffer has changed' }
    elseif not vim.bo[buf].modifiable then
      return { applied = false, failureReason = "the buffer has 'nomodifiable' set" }
    end
    edits[buf] = change.edits
  end
  for buf, list in pairs(edits) do
    break_undo(buf)
    vim.lsp.util.apply_text_edits(list, buf, client.offset_encoding)
    break_undo(buf)
    edited[buf] = true
  end
  flush(client)
  return { applied = next(edits) ~= nil }
end

---@param params { uri: string }
---@param client vim.lsp.Client
---@return table?, lsp.ResponseError?
function M.save(params, client)
  local buf = M.buffers()[M.uri_path(params.uri)]
  local problem
  if not buf then
    problem = 'the buffer is closed'
  elseif stamps[buf] ~= stamp(buf) then
    -- :write would ask, and take the next typed key for the answer.
    problem = 'the file changed on disk after it was loaded'
  else
    api.nvim_buf_call(buf, function()
      local ok, err = pcall(api.nvim_command, 'silent update')
      problem = not ok and tostring(err) or nil
    end)
  end
  flush(client)
  if problem then
    return nil, vim.lsp.rpc_response_error(vim.lsp.protocol.ErrorCodes.InternalError, problem)
  end
  return vim.empty_dict()
end

return M
