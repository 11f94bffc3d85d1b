-- How a thread's entries look.
local Block = require('agent-lsp.ui.block')
local mention = require('agent-lsp.chat.mention')
local text = require('agent-lsp.text')

local M = {}

---How many of its last lines show while output or reasoning streams.
local LIVE_LINES = 6

local OUTCOMES = {
  completed = { '✓', 'AgentOk' },
  failed = { '✗', 'AgentError', 'failed' },
  rejected = { '✗', 'AgentWarning', 'rejected' },
  cancelled = { '✗', 'AgentMuted', 'cancelled' },
  unknown = { '?', 'AgentWarning', 'outcome unknown: the server stopped while this ran' },
}

local SOURCES = { job = 'A background command ended', task = 'A sub-agent finished' }

---@param block agent.Block
---@param output string?
---@return agent.Block
local function tail(block, output)
  if not output or not output:find('%S') then
    return block
  end
  local lines = text.output(output)
  return block:code(vim.list_slice(lines, math.max(#lines - LIVE_LINES + 1, 1)), { group = 'AgentMuted' })
end

---A muted line with text folded under it.
---@param title string
---@param body string?
---@param data? table
---@return agent.Block
local function aside(title, body, data)
  local block = Block.new(vim.tbl_extend('force', data or {}, { output = body })):gap()
  if not body then
    return block:notice('·', title, 'AgentMuted')
  end
  return block:notice('▸', title, 'AgentMuted'):folded():code(text.lines(body), { group = 'AgentMuted' })
end

---@param reasoning string
---@param live? boolean
---@return agent.Block
function M.reasoning(reasoning, live)
  if live then
    return tail(Block.new():gap():notice('◌', 'Thinking', 'AgentMuted'), reasoning:sub(-400))
  end
  return aside('Thought', reasoning)
end

---@class agent.CallView
---@field entry agent.Entry The toolCall entry.
---@field tight boolean It follows another call, with no blank line.
---@field outcome? agent.Entry The toolResult entry.
---@field live? string The end of its output so far.
---@field block? agent.Block

---@param view agent.CallView
---@return agent.Block
function M.call(view)
  local call = assert(view.entry.call)
  local title = { (call.name == 'shell' and '$ ' or '') .. call.title, 'AgentTool' }
  local block = Block.new({ call = view, turn = view.entry.turnId })
  if not view.tight then
    block:gap()
  end
  if not view.outcome then
    return tail(block:line({ { '◌ ', 'AgentBusy' }, title }), view.live)
  end
  local result = assert(view.outcome.result)
  local sign, group, label = unpack(OUTCOMES[result.status] or OUTCOMES.failed)
  local chunks = { { sign .. ' ', group }, title, label and { '  ' .. label, group } or false }
  if result.diff then
    local lines, added, removed = Block.hunks(result.diff)
    return block:line(vim.list_extend(chunks, { added, removed })):folded():code(lines, { diff = true })
  elseif not view.outcome.text then
    return block:line(chunks)
  end
  local lines = text.output(view.outcome.text)
  if call.name == 'ask_user' then
    return block:line(chunks):code(lines, { group = 'AgentMuted' })
  end
  local facts = text.join({
    not label and #lines > 1 and text.count(#lines, 'line'),
    result.changeCount and text.count(result.changeCount, 'file') .. ' changed' or false,
  })
  table.insert(chunks, facts ~= '' and { '  ' .. facts, 'AgentMuted' })
  return block:line(chunks):folded():code(lines, { group = 'AgentMuted' })
end

---@type table<string, fun(entry: agent.Entry): agent.Block[]>
local kinds = {}

function kinds.user(entry)
  if SOURCES[entry.source] then
    return { aside(SOURCES[entry.source], entry.text) }
  end
  local prompt = mention.restore(entry.text, entry.attachments)
  return { Block.new({ prompt = true }):gap():quote(prompt, 'AgentPromptBar', 'AgentPrompt') }
end

function kinds.assistant(entry)
  local blocks = { entry.reasoning and M.reasoning(entry.reasoning) }
  if entry.text and entry.text:find('%S') then
    table.insert(blocks, Block.new():gap():markdown(entry.text))
  end
  return blocks
end

function kinds.compaction(entry)
  local compaction = assert(entry.compaction)
  local sizes = text.tokens(compaction.tokensBefore) .. ' → ' .. text.tokens(compaction.tokensAfter) .. ' tokens'
  local title = compaction.trigger == 'clear' and 'Context cleared' or 'Context compacted'
  return { aside(text.join({ title, sizes }), entry.text) }
end

function kinds.settings(entry)
  local settings = assert(entry.settings)
  local changed = text.join({
    settings.model or false,
    settings.mode and settings.mode .. ' mode' or false,
    settings.effort and settings.effort .. ' effort' or false,
  })
  return { changed ~= '' and aside(changed) or nil }
end

function kinds.note(entry)
  return { aside('Note to the model: ' .. text.line(entry.text, 40), entry.text) }
end

function kinds.warning(entry)
  return { Block.new():gap():notice('!', entry.text, 'AgentWarning') }
end

function kinds.retry()
  return { aside('Continued') }
end

function kinds.turnEnd(entry)
  local outcome = assert(entry['end'])
  if outcome.failure then
    return { Block.new():gap():notice('✗', outcome.failure.message, 'AgentError') }
  end
  return { outcome.status == 'cancelled' and aside('Cancelled') or nil }
end

---The blocks of any entry but a tool's call or result.
---@param entry agent.Entry
---@return agent.Block[]
function M.blocks(entry)
  local blocks = kinds[entry.kind] and kinds[entry.kind](entry) or {}
  for _, block in ipairs(blocks) do
    block.data.turn = entry.turnId
  end
  return blocks
end

return M
