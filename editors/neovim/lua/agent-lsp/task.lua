-- Runs a user's action as a coroutine, so that it reads top to bottom while it
-- waits for the server or for a choice.
local text = require('agent-lsp.text')

local M = {}

---@class agent.Error
---@field message? string Absent when the user backed out.
---@field code? string The server's stable code.

---Shows a message that is too short to raise a hit-enter prompt, which would swallow typed keys.
---@param message string
---@param level? integer
function M.say(message, level)
  vim.notify(text.line('agent-lsp: ' .. message, math.max(vim.v.echospace, 40)), level)
end

---Shows an error in full.
---@param message string
function M.complain(message)
  vim.notify('agent-lsp: ' .. text.line(message), vim.log.levels.ERROR)
end

---@param err agent.Error
function M.report(err)
  if err.code then
    M.complain(err.message)
  elseif err.message then
    M.say(err.message, vim.log.levels.WARN)
  end
end

---Ends the running task, with a message if there is one.
---@param message? string
function M.stop(message)
  error({ message = message }, 0)
end

---@generic T
---@param value T?
---@param message? string Stops the task with this if there is no value.
---@return T
function M.need(value, message)
  if not value then
    M.stop(message)
  end
  return value
end

---@param thread thread
local function step(thread, ...)
  local ok, err = coroutine.resume(thread, ...)
  if ok then
    return
  elseif type(err) ~= 'table' then
    error(debug.traceback(thread, err), 0)
  end
  M.report(err)
end

---@param fn function
function M.run(fn, ...)
  step(coroutine.create(fn), ...)
end

---Suspends the task until `start` calls back, which it may do at once.
---@param start fun(resume: function)
---@return any, any
function M.await(start)
  local thread = assert(coroutine.running(), 'not in a task')
  local early, suspended
  start(function(first, second)
    if suspended then
      step(thread, first, second)
    else
      early = { first, second }
    end
  end)
  if early then
    return early[1], early[2]
  end
  suspended = true
  return coroutine.yield()
end

---Asks for a choice, and stops the task if none is made.
---@generic T
---@param prompt string
---@param items T[]
---@param format? fun(item: T): string
---@return T
function M.select(prompt, items, format)
  return M.need(M.await(function(resume)
    vim.ui.select(items, {
      prompt = text.line(prompt, 200) .. (vim.endswith(prompt, '?') and '' or ':'),
      kind = 'agent-lsp',
      format_item = function(item)
        return text.line((format or tostring)(item))
      end,
    }, resume)
  end) or nil)
end

---Asks for a line of text, and stops the task if the user backs out.
---@param prompt string
---@param default? string
---@return string
function M.input(prompt, default)
  return M.need(M.await(function(resume)
    vim.ui.input({ prompt = prompt, default = text.line(default) }, resume)
  end) or nil)
end

---Stops the task unless the user agrees.
---@param question string
---@param yes string
function M.confirm(question, yes)
  M.need(M.select(question, { 'Cancel', yes }) == yes)
end

return M
