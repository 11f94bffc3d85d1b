-- Walking through the agent's changes, and keeping or reverting them.
local Marks = require('agent-lsp.review.marks')
local editor = require('agent-lsp.editor')
local rewind = require('agent-lsp.rewind')
local task = require('agent-lsp.task')
local text = require('agent-lsp.text')
local window = require('agent-lsp.ui.window')

local M = {}

local NOTHING = 'no changes are left to review'

---@param project agent.Project
---@param paths? string[]
---@return agent.FileDiff[]
local function unreviewed(project, paths)
  return project:call('review/list', { threadId = project:need_thread(), paths = paths }).files
end

---@param project agent.Project
---@param title string
---@param files agent.FileDiff[]
local function fill_quickfix(project, title, files)
  local items = {}
  for _, file in ipairs(files) do
    local filename = project:absolute(file.path)
    if not file.hunks or file.kind == 'deleted' then
      table.insert(items, { filename = filename, lnum = 1, text = text.join({ file.kind, file.note or false }) })
    end
    for _, hunk in ipairs(file.kind ~= 'deleted' and file.hunks or {}) do
      local sample = text.line(hunk.newLines[1] or hunk.oldLines[1], 80)
      local summary = ('+%d -%d  %s'):format(#hunk.newLines, #hunk.oldLines, sample)
      table.insert(items, { filename = filename, lnum = hunk.newStart, text = summary })
    end
  end
  local ours = vim.startswith(vim.fn.getqflist({ title = 0 }).title, 'Agent: ')
  vim.fn.setqflist({}, ours and 'r' or ' ', { title = 'Agent: ' .. title, items = items })
end

---@param project agent.Project
---@param files agent.FileDiff[]
---@return { path: string, line: integer }[]
local function places(project, files)
  local found = {}
  for _, file in ipairs(files) do
    for _, hunk in ipairs(file.kind ~= 'deleted' and file.hunks or {}) do
      table.insert(found, { path = project:absolute(file.path), line = hunk.newStart })
    end
  end
  return found
end

---@param project agent.Project
---@param found { path: string, line: integer }[]
---@param index integer
local function visit(project, found, index)
  local target = found[index]
  project.marks.enabled = true
  window.edit(target.path, target.line)
  project.marks:refresh(0)
  local same_file = vim.tbl_filter(function(place)
    return place.path == target.path
  end, found)
  local number = vim.iter(ipairs(same_file)):find(function(_, place)
    return place == target
  end)
  vim.api.nvim_echo({ { ('Change %d of %d in this file'):format(number, #same_file) } }, false, {})
end

---@param project agent.Project
---@param context agent.Context
function M.review(project, context)
  if context.text == 'off' then
    project.marks.enabled = false
    return project.marks:refresh(0)
  end
  local files = unreviewed(project)
  task.need(files[1], NOTHING)
  fill_quickfix(project, 'changes to review', files)
  local found = places(project, files)
  if #found == 0 then
    return vim.cmd('botright copen')
  end
  visit(project, found, 1)
end

---The index of the place after the cursor, or before it. That may lie just outside the list.
---@param found { path: string, line: integer }[]
---@param context agent.Context
---@param backward? boolean
---@return integer
local function beside(found, context, backward)
  local path, count = editor.path(context.buf), vim.api.nvim_buf_line_count(context.buf)
  local before, here = 0, 0
  for _, place in ipairs(found) do
    local line = math.min(place.line, count)
    if place.path < path or place.path == path and line < context.line then
      before = before + 1
    elseif place.path == path and line == context.line then
      here = here + 1
    end
  end
  return backward and before or before + here + 1
end

---Goes to the next change, in this file or another, and round to the first.
---Only a step out of the file costs a list of all changes.
---@param project agent.Project
---@param context agent.Context
---@param backward? boolean
function M.next(project, context, backward)
  local paths = { project:relative(editor.path(context.buf)) }
  local found = editor.is_file(context.buf) and places(project, unreviewed(project, paths)) or {}
  if not found[beside(found, context, backward)] then
    found = places(project, unreviewed(project))
  end
  task.need(found[1], NOTHING)
  visit(project, found, (beside(found, context, backward) - 1) % #found + 1)
end

---@param project agent.Project
---@param context agent.Context
function M.prev(project, context)
  M.next(project, context, true)
end

---What a keep or a revert applies to: all, this file, or the hunks in the range or at the cursor.
---@param project agent.Project
---@param context agent.Context
---@return table
local function selection(project, context)
  local params = { threadId = project:need_thread() }
  if context.text == 'all' then
    return params
  end
  task.need(editor.is_file(context.buf), 'go to a changed file first, as :Agent review does')
  task.need(not editor.refresh(context.buf), 'this file had changed on disk; look again')
  params.paths = { project:relative(editor.path(context.buf)) }
  local file = task.need(unreviewed(project, params.paths)[1], 'this file has no changes to review')
  if context.text == 'file' then
    return params
  end
  params.hunks = {}
  for _, hunk in ipairs(file.hunks or {}) do
    local first, last = Marks.span(hunk, context.buf)
    if first <= (context.last or context.line) and last >= (context.first or context.line) then
      table.insert(params.hunks, hunk.id)
    end
  end
  task.need(params.hunks[1], 'there is no change on this line')
  return params
end

---@param project agent.Project
---@param context agent.Context
function M.keep(project, context)
  project:call('review/keep', selection(project, context))
  project.marks:refresh(0)
end

---The files and hunks that have not been kept.
---@param project agent.Project
---@param paths? string[]
---@return string[] paths, string[]? hunks
local function remaining(project, paths)
  local left, hunks = {}, {}
  for _, file in ipairs(unreviewed(project, paths)) do
    table.insert(left, file.path)
    for _, hunk in ipairs(file.hunks or {}) do
      table.insert(hunks, hunk.id)
    end
  end
  task.need(left[1], NOTHING)
  return left, hunks[1] and hunks or nil
end

---Reverts hunks at once if that is safe. Anything else is previewed first.
---@param project agent.Project
---@param context agent.Context
function M.revert(project, context)
  local params = selection(project, context)
  if not params.hunks then
    params.paths, params.hunks = remaining(project, params.paths)
  end
  params.scope = 'files'
  rewind.open(project, 'Revert changes', params, context.text == '')
end

---Lists all changes of one turn: that under the chat's cursor, or the last that changed a file.
---@param project agent.Project
---@param context agent.Context
function M.changes(project, context)
  local params = { threadId = project:need_thread(), turnId = context.turn }
  if not params.turnId then
    local last = vim.iter(project:call('checkpoint/list', params).checkpoints):find(function(checkpoint)
      return checkpoint.files > 0
    end)
    params.turnId = task.need(last, 'this thread has changed no files').turnId
  end
  local files = project:call('checkpoint/diff', params).files
  task.need(files[1], 'this turn changed no files')
  fill_quickfix(project, "a turn's changes", files)
  window.enter_editor()
  vim.cmd('belowright copen')
end

return M
