-- How a prompt names files and lines: @path, @"a path" and @path:3-7.
local M = {}

---@param part agent.Part
---@return string
function M.format(part)
  local path = part.path or part.type
  local lines = part.startLine and (':%d-%d'):format(part.startLine, part.endLine) or ''
  return '@' .. (path:find('%s') and '"' .. path .. '"' or path) .. lines
end

---A message's text with a mention for each attachment that it does not name.
---@param prompt string?
---@param attachments agent.Part[]?
---@return string
function M.restore(prompt, attachments)
  local words = { prompt }
  for _, part in ipairs(attachments or {}) do
    if not (prompt or ''):find(M.format(part), 1, true) then
      table.insert(words, M.format(part))
    end
  end
  return table.concat(words, ' ')
end

---@param source string
---@param from integer Just after the @.
---@return agent.Part
local function read(source, from)
  local path, rest = source:match('^"([^"\n]+)"(%S*)', from)
  if not path then
    local word = source:match('^%S*', from):gsub('[.,;:!?)]+$', '')
    path, rest = word:match('^(.+)(:%d[%d-]*)$')
    path = path or word
  end
  local first, last = (rest or ''):match('^:(%d+)%-?(%d*)')
  if not first then
    return { type = 'file', path = path }
  end
  return { type = 'selection', path = path, startLine = tonumber(first), endLine = tonumber(last) or tonumber(first) }
end

---Everything in a prompt that looks like a mention, each once.
---@param source string
---@return agent.Part[]
function M.parse(source)
  local parts, seen = {}, {}
  for from in source:gmatch('%f[^%s(%z]@()') do
    local part = read(source, from --[[@as integer]])
    if part.path ~= '' and not seen[M.format(part)] then
      seen[M.format(part)] = true
      table.insert(parts, part)
    end
  end
  return parts
end

return M
