local Rig = require('rig')
local same, holds, use, edit = Rig.same, Rig.holds, Rig.use, Rig.edit

local FILES = { ['a.txt'] = 'one\ntwo\nthree\n' }

return function(test)
  test('an edit keeps unsaved text, is one undo step, and can be rewound', function(rig)
    rig:start({ mode = 'auto', files = FILES, open = 'a.txt' })
    rig:keys('Omine 🙂<Esc>')
    rig:turn('go', use('read_file', { path = 'a.txt' }), edit('a.txt', 'three', 'THREE'), { text = 'Edited.' })
    holds(rig.model:heard(2), 'mine 🙂')
    same(rig:read('a.txt'), 'mine 🙂\none\ntwo\nTHREE\n')
    rig:keys('u')
    same(rig:text('a.txt'), 'mine 🙂\none\ntwo\nthree')
    rig:keys('<C-r>A again<Esc>')
    rig:keys('u1GA too<Esc>')
    rig:pick(':Agent rewind<CR>', 'go')
    rig:see('keeps your edits')
    rig:keys('<CR>')
    rig:notice('took back')
    same(rig:text('a.txt'), 'mine 🙂 too\none\ntwo\nthree')
  end)

  test('what a formatter does on save reaches the model', function(rig)
    rig:start({ mode = 'auto', files = FILES, open = 'a.txt' })
    rig:cmd([[autocmd BufWritePre a.txt silent! %s/"/'/g]])
    rig:keys('Omine<Esc>')
    rig:turn('go', edit('a.txt', 'one', '"1"'), edit('a.txt', "'1'\ntwo", "'1'\n2"), { text = 'Edited.' })
    holds(rig.model:heard(2), "'1'")
    same(rig:read('a.txt'), "mine\n'1'\n2\nthree\n")
  end)

  test("an edit's new errors reach the model from the file's language server", function(rig)
    rig:start({ mode = 'auto', files = FILES, open = 'a.txt' })
    rig:lua([[
      vim.lsp.start({ name = 'checker', cmd = function(client)
        return {
          request = function(_, _, answer) answer(nil, { capabilities = { textDocumentSync = 1 } }) return true, 1 end,
          notify = function(method, params)
            local document, zero = params and params.textDocument or {}, { line = 0, character = 0 }
            local problem = { range = { start = zero, ['end'] = zero }, severity = 1, message = 'no shouting' }
            local report = { uri = document.uri, diagnostics = { (document.text or ''):find('TWO') and problem or nil } }
            if document.uri then
              vim.schedule(function() client.notification('textDocument/publishDiagnostics', report) end)
            end
          end,
          is_closing = function() return false end,
          terminate = function() end,
        }
      end })
    ]])
    rig:turn('go', edit('a.txt', 'two', 'TWO'), { text = 'Edited.' })
    holds(rig.model:heard(2), 'no shouting')
  end)

  test('unsaved text is shared up to 16 MiB', function(rig)
    local line = ('x'):rep(1023) .. '\n'
    local files = { below = line:rep(16 * 1024 - 1), above = line:rep(48 * 1024) }
    rig:start({ files = files, open = 'below' })
    rig:keys('Otyped below<Esc>:split above<CR>Otyped above<Esc>')
    rig:expect('vim.fn.getline(1)', 'typed above')
    rig:turn('go', use('read_file', { path = 'below', limit = 1 }), use('read_file', { path = 'above', limit = 1 }))
    local heard = rig.model:heard(3)
    holds(heard, 'typed below')
    same({ heard:find('typed above'), heard:find('xxx') ~= nil }, { nil, true })
  end)

  test('a stale edit is refused', function(rig)
    rig:start({ files = FILES, open = 'a.txt' })
    rig:turn('connect', { text = 'Here.' })
    rig:keys('Amine<Esc>')
    local result = rig:lua([[
      local client, zero = vim.lsp.get_clients({ name = 'agent-lsp' })[1], { line = 0, character = 0 }
      local change = {
        textDocument = { uri = vim.uri_from_bufnr(0), version = 0 },
        edits = { { range = { start = zero, ['end'] = zero }, newText = 'late' } },
      }
      return client.handlers['workspace/applyEdit'](nil, { edit = { documentChanges = { change } } }, { client_id = client.id })
    ]])
    same(result.applied, false)
    same(rig:text('a.txt'), 'onemine\ntwo\nthree')
  end)

  test('a file that changed under unsaved text is not saved over', function(rig)
    rig:start({ mode = 'auto', files = FILES, open = 'a.txt' })
    rig:turn('connect', { text = 'Here.' })
    rig:keys('Omine<Esc>')
    same(rig:eval('vim.bo.modified'), true)
    rig:write('a.txt', 'from elsewhere\n')
    rig:turn('go', edit('a.txt', 'two', 'TWO'), { text = 'Edited.' })
    same(rig:text('a.txt'), 'mine\none\nTWO\nthree')
    same(rig:read('a.txt'), 'from elsewhere\n')
  end)

  test('clean buffers reload with their undo history and without a prompt', function(rig)
    local files = { ['crlf.txt'] = 'one\r\n' .. ('line\r\n'):rep(12000), ['gone.txt'] = 'old\n' }
    rig:start({ mode = 'full', files = files, open = 'new.txt' })
    rig:cmd('set noautoread | split gone.txt | split crlf.txt')
    rig:turn('go', edit('crlf.txt', 'one', 'ONE'), use('shell', { command = 'rm gone.txt; echo born > new.txt' }), {
      text = 'Done.',
    })
    same(rig:text('new.txt'), 'born')
    rig:notice('gone.txt was deleted')
    same(rig:eval('{ vim.fn.getline(1), vim.bo.modified, vim.bo.fileformat }'), { 'ONE', false, 'dos' })
    rig:keys('u')
    same(rig:eval('vim.fn.getline(1)'), 'one')
  end)
end
