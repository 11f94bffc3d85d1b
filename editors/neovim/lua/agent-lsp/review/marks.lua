-- Draws the thread's unreviewed changes in the buffers of their files.
local config = require('agent-lsp.config')
local editor = require('agent-lsp.editor')
local task = require('agent-lsp.task')

local api = vim.api

local DEBOUNCE_MS = 100

---Removed lines past this many in one hunk are counted, not drawn.
local MAX_REMOVED = 200

---@class agent.Marks
---@field enabled? boolean Overrides the auto_review option.
---@field private project agent.Project
---@field private namespace integer
---@field private shadowed table<integer, table<string, table>> For each marked buffer, the user's maps that the keys hide.
---@field private timer uv.uv_timer_t
local Marks = {}
Marks.__index = Marks

---@param project agent.Project
---@return agent.Marks
function Marks.new(project)
  local shadowed = {}
  local self = setmetatable({
    project = project,
    namespace = api.nvim_create_namespace('agent-lsp.review.' .. project.root),
    shadowed = shadowed,
    timer = assert(vim.uv.new_timer()),
  }, Marks)
  api.nvim_create_autocmd({ 'BufReadPost', 'TextChanged', 'InsertLeave' }, {
    callback = function(event)
      if event.event == 'BufReadPost' or shadowed[event.buf] then
        self:refresh()
      end
    end,
  })
  return self
end

---The lines that a hunk occupies today. A removal counts as the line after it.
---@param hunk agent.Hunk
---@param buf integer
---@return integer first, integer last
function Marks.span(hunk, buf)
  local count = api.nvim_buf_line_count(buf)
  return math.min(hunk.newStart, count), math.min(hunk.newStart + math.max(#hunk.newLines, 1) - 1, count)
end

---Diff mode's keys, which they stay while a window is in diff mode.
---@private
---@param buf integer
function Marks:bind(buf)
  self.shadowed[buf] = self.shadowed[buf] or {}
  for action, key in pairs(config.values.keys.review) do
    local desc = 'Agent ' .. action
    local present = key and api.nvim_buf_call(buf, function()
      return vim.fn.maparg(key, 'n', false, true)
    end)
    if key and present.desc ~= desc then
      self.shadowed[buf][key] = present
      vim.keymap.set('n', key, function()
        return vim.wo.diff and key or '<Cmd>' .. desc .. '<CR>'
      end, { buffer = buf, expr = true, desc = desc })
    end
  end
end

---@private
---@param buf integer
function Marks:clear(buf)
  local shadowed = self.shadowed[buf]
  self.shadowed[buf] = nil
  if not api.nvim_buf_is_loaded(buf) then
    return
  end
  api.nvim_buf_clear_namespace(buf, self.namespace, 0, -1)
  api.nvim_buf_call(buf, function()
    for key, map in pairs(shadowed) do
      if vim.startswith(vim.fn.maparg(key, 'n', false, true).desc or '', 'Agent ') then
        vim.keymap.del('n', key, { buffer = buf })
        if map.buffer == 1 then
          vim.fn.mapset(map)
        end
      end
    end
  end)
end

---@param lines string[]
---@param tabstop integer
---@return table[]
local function removed_lines(lines, tabstop)
  local shown = vim.list_slice(lines, 1, MAX_REMOVED)
  table.insert(shown, #lines > #shown and ('… %d more'):format(#lines - #shown) or nil)
  local pad = (' '):rep(vim.o.columns)
  return vim.tbl_map(function(line)
    return { { line:gsub('\t', (' '):rep(tabstop)):gsub('%z', '^@') .. pad, 'AgentReviewDelete' } }
  end, shown)
end

---@return string[][]
local function hint()
  local chunks = {}
  for _, action in ipairs({ 'keep', 'revert' }) do
    local key = config.values.keys.review[action]
    vim.list_extend(chunks, key and { { ' ' .. key, 'AgentKey' }, { ' ' .. action .. ' ', 'AgentMuted' } } or {})
  end
  return chunks
end

---@private
---@param buf integer
---@param hunks agent.Hunk[]
function Marks:draw(buf, hunks)
  api.nvim_buf_clear_namespace(buf, self.namespace, 0, -1)
  for _, hunk in ipairs(hunks) do
    local first, last = Marks.span(hunk, buf)
    api.nvim_buf_set_extmark(buf, self.namespace, first - 1, 0, {
      virt_lines = removed_lines(hunk.oldLines, vim.bo[buf].tabstop),
      virt_lines_above = hunk.newStart == first,
      virt_text = hint(),
      virt_text_pos = 'eol_right_align',
      hl_mode = 'combine',
    })
    if #hunk.newLines > 0 then
      local added = { end_row = last, hl_group = 'AgentReviewAdd', hl_eol = true, priority = 90, strict = false }
      api.nvim_buf_set_extmark(buf, self.namespace, first - 1, 0, added)
    end
  end
  -- Lines drawn above the first line show only when scrolled into view.
  for _, win in ipairs(hunks[1].newStart == 1 and vim.fn.win_findbuf(buf) or {}) do
    if vim.fn.line('w0', win) == 1 then
      vim.fn.win_execute(win, ("call winrestview({'topfill': %d})"):format(math.min(#hunks[1].oldLines, 10)))
    end
  end
  self:bind(buf)
end

---@private
function Marks:update()
  local project, buffers, ticks = self.project, {}, {}
  for path, buf in pairs(editor.buffers()) do
    buffers[project:relative(path)], ticks[buf] = buf, vim.b[buf].changedtick
  end
  local thread_id, files = project.thread_id, {}
  local enabled = self.enabled or self.enabled == nil and config.values.auto_review
  if enabled and thread_id and next(buffers) and project.client.lsp then
    local _, result = project:try('review/list', { threadId = thread_id, paths = vim.tbl_keys(buffers) })
    files = result and thread_id == project.thread_id and result.files or {}
  end
  local marked = {}
  for _, file in ipairs(files) do
    local buf = buffers[file.path]
    if buf and file.hunks and file.kind ~= 'deleted' and api.nvim_buf_is_loaded(buf) then
      marked[buf] = true
      -- The server places hunks in the disk's text when the buffer is clean.
      if not editor.refresh(buf) and ticks[buf] == vim.b[buf].changedtick then
        self:draw(buf, file.hunks)
      else
        self:refresh()
      end
    end
  end
  for buf in pairs(self.shadowed) do
    if not marked[buf] then
      self:clear(buf)
    end
  end
end

---Draws the changes anew, soon.
---@param delay? integer Milliseconds.
function Marks:refresh(delay)
  self.timer:start(delay or DEBOUNCE_MS, 0, function()
    vim.schedule(function()
      task.run(self.update, self)
    end)
  end)
end

return Marks
