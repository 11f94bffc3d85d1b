-- Pure formatting.
local M = {}

---Text with a space in place of each run of line ends and other control characters.
---@param text string
---@return string
function M.flat(text)
  return (text:gsub('[%z\1-\31\127]+', ' '))
end

---Flat and trimmed text, cut to a number of characters.
---@param text string?
---@param width? integer
---@return string
function M.line(text, width)
  local line = vim.trim(M.flat(text or ''))
  if width and vim.fn.strchars(line) > width then
    return vim.fn.strcharpart(line, 0, math.max(width - 1, 1)) .. '…'
  end
  return line
end

---@param text string?
---@return string[]
function M.lines(text)
  return vim.split((text or ''):gsub('\r\n', '\n'):gsub('\n$', ''), '\n', { plain = true })
end

---A command's output as a terminal would leave it, without colours.
---@param text string?
---@return string[]
function M.output(text)
  local lines = M.lines(((text or ''):gsub('\27%[[0-?]*[ -/]*[@-~]', '')))
  for i, line in ipairs(lines) do
    lines[i] = line:match('^.*\r(.+)') or line
  end
  return lines
end

---@param count integer
---@param noun string
---@return string
function M.count(count, noun)
  return ('%d %s%s'):format(count, noun, count == 1 and '' or 's')
end

---@param count integer
---@return string
function M.tokens(count)
  if count < 1000 then
    return tostring(count)
  end
  local unit, size = 'k', 1e3
  if count >= 999500 then
    unit, size = 'M', 1e6
  end
  return (count < 10 * size and '%.1f' or '%.0f'):format(count / size):gsub('%.0$', '') .. unit
end

---@param dollars number
---@return string
function M.cost(dollars)
  return dollars < 0.005 and '<$0.01' or ('$%.2f'):format(dollars)
end

---@param time integer Unix milliseconds.
---@return string
function M.ago(time)
  local minutes = math.floor((os.time() - time / 1000) / 60)
  if minutes < 1 then
    return 'just now'
  elseif minutes < 60 then
    return minutes .. ' min ago'
  elseif minutes < 24 * 60 then
    return math.floor(minutes / 60) .. ' h ago'
  end
  return tostring(os.date('%Y-%m-%d', math.floor(time / 1000)))
end

---Joins the parts that are neither false nor empty.
---@param parts (string|false)[]
---@return string
function M.join(parts)
  local kept = vim.tbl_filter(function(part)
    return part and part ~= ''
  end, parts)
  return table.concat(kept, ' · ')
end

---@param summary agent.Summary
---@return string
function M.usage(summary)
  local tokens, window = summary.context_tokens, summary.context_window
  return M.join({
    tokens > 0 and M.tokens(tokens) .. (window > 0 and '/' .. M.tokens(window) or ''),
    summary.cost > 0 and M.cost(summary.cost),
  })
end

---@param summary agent.Summary
---@return string
function M.summary(summary)
  return M.join({
    'agent ' .. summary.state,
    summary.approvals > 0 and M.count(summary.approvals, 'approval'),
    summary.unread > 0 and summary.unread .. ' unread',
    M.usage(summary),
  })
end

return M
