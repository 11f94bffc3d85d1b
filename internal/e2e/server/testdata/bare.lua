-- Uses agent-lsp with Neovim's own LSP client and no plugin. The argument is the binary.
local choices, messages = {}, {}

local function await(what, condition)
  assert(vim.wait(60000, condition, 10), "timed out waiting for " .. what .. ": " .. vim.inspect(messages))
end

local function await_message(part)
  await(part, function()
    return table.concat(messages, "\n"):find(part, 1, true) ~= nil
  end)
end

local function text()
  return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), "\n")
end

-- The user picks the first item that holds their next choice.
vim.ui.select = function(items, opts, on_choice)
  local choice = table.remove(choices, 1)
  for _, item in ipairs(items) do
    if opts.format_item(item):find(choice, 1, true) then
      return on_choice(item)
    end
  end
  table.insert(messages, "no item " .. choice)
end

vim.cmd.edit("a.go")
vim.lsp.start({
  name = "agent-lsp",
  cmd = { arg[1] },
  root_dir = vim.uv.cwd(),
  handlers = {
    ["window/showMessage"] = function(_, params)
      table.insert(messages, params.message)
    end,
  },
})
await("the server", function()
  return #vim.lsp.get_clients({ bufnr = 0 }) == 1
end)

vim.api.nvim_buf_set_lines(0, 3, 3, true, { "// typed é😀" })
choices = { "carry out", "Approve" }
vim.lsp.buf.code_action({ range = { start = { 2, 0 }, ["end"] = { 2, 16 } } })
await_message("Renamed it.")
assert(text() == "package a\n// TODO: rename x\nvar count = 1\n// typed é😀", text())

local source = vim.api.nvim_get_current_buf()
choices = { "transcript" }
vim.lsp.buf.code_action()
await("the transcript", function()
  return text():find("Renamed it.", 1, true) ~= nil
end)

vim.api.nvim_set_current_buf(source)
choices = { "rewind", "Rewind" }
vim.lsp.buf.code_action()
await_message("Rewound")
assert(text() == "package a\n// TODO: rename x\nvar x = 1\n// typed é😀", text())
