-- One connection to the server. It starts on demand and again after a crash.
local config = require('agent-lsp.config')
local diagnostics = require('agent-lsp.diagnostics')
local editor = require('agent-lsp.editor')

---So many exits in a row, each within a few seconds of its start, end the restarts.
local MAX_CRASHES, STABLE_MS = 5, 5000

local NOTIFICATIONS = {
  'thread/entry',
  'thread/updated',
  'thread/deleted',
  'turn/delta',
  'turn/retrying',
  'turn/completed',
  'approval/requested',
  'approval/resolved',
  'workspace/didEdit',
}

---@type table<string, fun(params: any, client: vim.lsp.Client): any, lsp.ResponseError?>
local REQUESTS = {
  ['workspace/applyEdit'] = editor.apply_edit,
  ['workspace/save'] = editor.save,
  ['workspace/diagnostics'] = diagnostics.answer,
}

---@class agent.Call
---@field method string
---@field params table
---@field done fun(err: agent.Error?, result: any)

---@class agent.Listener
---@field on_connect fun(self)
---@field on_disconnect fun(self)
---@field on_notification fun(self, method: string, params: table)

---@class agent.Client
---@field lsp? vim.lsp.Client Set while connected.
---@field problem? string Why it has given up, until the next request tries again.
---@field private root string
---@field private listener agent.Listener
---@field private calls agent.Call[] Not yet answered, oldest first.
---@field private starting boolean
---@field private crashes integer
local Client = {}
Client.__index = Client

---@param root string
---@param listener agent.Listener
---@return agent.Client
function Client.new(root, listener)
  return setmetatable({ root = root, listener = listener, calls = {}, starting = false, crashes = 0 }, Client)
end

---@return string? problem
function Client.missing()
  local program = config.values.cmd[1]
  if vim.fn.executable(program) == 0 then
    return ('cannot find the program %s; put it on $PATH or set cmd (:help agent-lsp-install)'):format(program)
  end
end

---An idempotency key. A request that carries one is sent again after a crash.
---@return string
function Client.key()
  return vim.text.hexencode(assert(vim.uv.random(12)))
end

---@private
---@param call agent.Call
---@param err? agent.Error
---@param result? any
function Client:finish(call, err, result)
  self.calls = vim.tbl_filter(function(other)
    return other ~= call
  end, self.calls)
  call.done(err, result)
end

---@private
---@param call agent.Call
function Client:send(call)
  self.lsp:request(call.method, call.params, function(err, result)
    local code = err and (vim.tbl_get(err, 'data', 'code') or 'internal')
    self:finish(call, err and { code = code, message = err.message }, result)
  end)
end

---@private
---@param problem string
function Client:give_up(problem)
  self.problem, self.starting, self.crashes = problem, false, 0
  local calls = self.calls
  self.calls = {}
  self.listener:on_disconnect()
  for _, call in ipairs(calls) do
    call.done({})
  end
end

---@private
---@param crashed boolean
---@param lived number Milliseconds.
function Client:exited(crashed, lived)
  local calls = self.lsp and self.calls or {}
  self.lsp, self.starting = nil, true
  self.crashes = lived < STABLE_MS and self.crashes + 1 or 1
  if self.crashes >= MAX_CRASHES then
    return self:give_up('the server keeps stopping; see :checkhealth agent-lsp and ' .. vim.lsp.log.get_filename())
  end
  self.listener:on_disconnect()
  for _, call in ipairs(vim.list_slice(calls)) do
    if not (call.params.requestId or call.params.decisionId or call.method == 'rewind/apply') then
      self:finish(call, { code = 'disconnected', message = 'the server stopped before it answered; try again' })
    end
  end
  vim.defer_fn(function()
    self.starting = false
    if not self.lsp and (crashed or #self.calls > 0) then
      self:start()
    end
  end, 50 * 2 ^ self.crashes)
end

---Starts the process. Neovim would show a crash as a warning and a refused
---initialize as a stack trace, so both are handled here.
---@private
---@param dispatchers vim.lsp.rpc.Dispatchers
---@return vim.lsp.rpc.PublicClient
function Client:spawn(dispatchers)
  local started, refusal = vim.uv.now(), nil
  local function on_exit(code, signal)
    dispatchers.on_exit(0, 0)
    vim.schedule(function()
      if refusal then
        self:give_up(refusal)
      elseif vim.v.exiting == vim.NIL then
        self:exited(code ~= 0 or signal ~= 0, vim.uv.now() - started)
      end
    end)
  end
  local wrapped = vim.tbl_extend('force', dispatchers, { on_exit = on_exit })
  local rpc = vim.lsp.rpc.start(config.values.cmd, wrapped, { cwd = self.root })
  local function request(method, params, callback, ...)
    return rpc.request(method, params, function(err, ...)
      if err and method == 'initialize' then
        refusal = err.message
        return rpc.terminate()
      end
      callback(err, ...)
    end, ...)
  end
  return vim.tbl_extend('force', rpc, { request = request })
end

---@private
---@return table<string, lsp.Handler>
function Client:handlers()
  local handlers = {}
  for _, method in ipairs(NOTIFICATIONS) do
    handlers[method] = function(_, params)
      self.listener:on_notification(method, params)
    end
  end
  for method, answer in pairs(REQUESTS) do
    handlers[method] = function(_, params, context)
      return answer(params, assert(vim.lsp.get_client_by_id(context.client_id)))
    end
  end
  return handlers
end

---Connects, unless that is done or under way.
function Client:start()
  if self.lsp or self.starting then
    return
  end
  self.starting, self.problem = true, nil
  local problem = Client.missing() or self:connect()
  if problem then
    -- Later, so that all requests of one action fail together.
    vim.schedule(function()
      self:give_up(problem)
    end)
  end
end

---@private
---@return string? problem
function Client:connect()
  local id = vim.lsp.start({
    name = 'agent-lsp',
    root_dir = self.root,
    cmd = function(dispatchers)
      return self:spawn(dispatchers)
    end,
    capabilities = { experimental = { agent = { save = true, diagnostics = true } } },
    handlers = self:handlers(),
    on_init = function(lsp)
      self.lsp, self.starting = lsp, false
      editor.share(lsp.id)
      for _, call in ipairs(self.calls) do
        self:send(call)
      end
      self.listener:on_connect()
    end,
  }, {
    attach = false,
    silent = true,
    reuse_client = function()
      return false
    end,
  })
  if not id then
    return ('cannot start %s in %s; see :checkhealth agent-lsp'):format(config.values.cmd[1], self.root)
  end
end

---@param method string
---@param params table?
---@param done fun(err: agent.Error?, result: any)
function Client:request(method, params, done)
  local call = { method = method, params = params and next(params) and params or vim.empty_dict(), done = done }
  table.insert(self.calls, call)
  if self.lsp then
    self:send(call)
  else
    self:start()
  end
end

---Reconnects, which also gives the server Neovim's present environment.
function Client:restart()
  if self.lsp then
    self.lsp.rpc.terminate()
  else
    self:start()
  end
end

return Client
