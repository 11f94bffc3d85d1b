-- The scripted model, through its control API.
local Model = {}
Model.__index = Model

function Model.start()
  local self, output = setmetatable({}, Model), ''
  self.process = vim.system({ vim.env.AGENT_LSP_FAKEMODEL }, {
    stdin = true,
    clear_env = true,
    stdout = function(_, data)
      output = output .. (data or '')
    end,
  })
  assert(vim.wait(60000, function()
    return output:find('\n') ~= nil
  end, 2))
  self.port = tonumber(output:match(':(%d+)'))
  return self
end

function Model:http(path, body)
  local socket, answer, done = vim.uv.new_tcp(), {}, false
  local payload = body and vim.json.encode(body) or ''
  socket:connect('127.0.0.1', self.port, function()
    local head = '%s %s HTTP/1.0\r\nHost: 127.0.0.1\r\nContent-Length: %d\r\n\r\n'
    socket:write(head:format(body and 'POST' or 'GET', path, #payload) .. payload)
    socket:read_start(function(_, data)
      done = not data
      table.insert(answer, data)
    end)
  end)
  vim.wait(60000, function()
    return done
  end, 2)
  socket:close()
  local content = table.concat(answer):match('^HTTP/1.%d 2.-\r\n\r\n(.*)')
  assert(content, path .. ': ' .. table.concat(answer))
  return content ~= '' and vim.json.decode(content) or nil
end

function Model:script(...)
  self:http('/script', { ... })
end

function Model:release(gate)
  self:http('/release', { gate = gate })
end

-- The text of the nth request's messages, once it has come.
function Model:heard(n)
  local texts = vim.tbl_map(function(message)
    return message.text or ''
  end, self:http('/requests?wait=' .. n)[n].messages)
  return table.concat(texts, '\n')
end

function Model:stop()
  self.process:write(nil)
  self.process:wait()
end

return Model
