-- Completes @files and /commands in the prompt as the user types, with Neovim's own menu.
local mention = require('agent-lsp.chat.mention')
local text = require('agent-lsp.text')

local api = vim.api

local M = {}

---The word before the cursor, if it is one to complete.
---@return string?
local function word()
  local row, col = unpack(api.nvim_win_get_cursor(0))
  local before = api.nvim_get_current_line():sub(1, col)
  return row == 1 and before:match('^/[%w_:.-]*$') or before:sub(-500):match('%f[^%s(%z]@%S*$')
end

---@param result { paths: string[] }
---@return table[]
local function files(result)
  return vim.tbl_map(function(path)
    return { word = mention.format({ type = 'file', path = path }), abbr = text.line(path), equal = 1 }
  end, result.paths)
end

---@param result { commands: table[] }
---@return table[]
local function commands(result)
  local items = {}
  for _, command in ipairs(vim.list_extend(result.commands, require('agent-lsp.commands').slash())) do
    table.insert(items, {
      word = '/' .. command.name,
      abbr = text.line('/' .. command.name .. ' ' .. (command.argumentHint or '')),
      menu = text.line(command.description, 40),
    })
  end
  return items
end

---@param project agent.Project
---@param buf integer
function M.attach(project, buf)
  local asked
  local function offer()
    local typed = word()
    if typed == asked or vim.fn.complete_info({ 'selected' }).selected >= 0 then
      asked = typed
      return
    end
    asked = typed
    if not typed then
      return
    end
    local file = typed:sub(1, 1) == '@'
    local params = file and { query = typed:gsub('^@"?', '') } or nil
    project.client:request(file and 'workspace/files' or 'command/list', params, function(_, result)
      if result and api.nvim_get_current_buf() == buf and vim.fn.mode() == 'i' and word() == typed then
        local items = vim.tbl_filter(function(item)
          return file or vim.startswith(item.word, typed)
        end, file and files(result) or commands(result))
        vim.fn.complete(vim.fn.col('.') - #typed, items)
      end
    end)
  end
  vim.bo[buf].completeopt = 'menuone,noselect'
  -- blink.cmp reads this, and would otherwise open a second menu.
  vim.b[buf].completion = false
  api.nvim_create_autocmd({ 'TextChangedI', 'TextChangedP' }, { buffer = buf, callback = offer })
end

return M
