local Rig = require('rig')
local same, holds, use = Rig.same, Rig.holds, Rig.use

return function(test)
  test('a typed prompt streams its reply, with the reasoning folded', function(rig)
    rig:start()
    rig.model:script({ reasoning = 'private musing', deltas = { 'Hello ', 'there.\nSecond', ' line' }, hold = 'gate' })
    rig:keys(':Agent<CR>Say hello<C-s>')
    rig:see('Second line')
    rig:state('running')
    same(rig:text('agentprompt'), '')
    rig.model:release('gate')
    rig:state('idle')
    rig:see('Thought')
    rig:miss('private musing')
    same(select(2, rig:text('agentchat'):gsub('Hello there', '')), 1)
    same(rig:eval('vim.fn.mode()'), 'i')
    rig:keys('<Esc><Tab>zR')
    rig:see('private musing')
  end)

  test('a command shows its output live, and folds when it ends', function(rig)
    rig:start({ mode = 'full' })
    local command = [[printf '\033[31mearly%s\033[0m\n' bird; until [ -e go ]; do sleep 0.02; done]]
    rig.model:script(use('shell', { command = command }), { text = 'Finished.' })
    rig:cmd('Agent ask run it')
    rig:see(' earlybird')
    rig:write('go', '')
    rig:see('Finished.')
    rig:miss('earlybird')
    rig:focus('agentchat')
    rig:keys('?✓<CR><CR>')
    rig:see('earlybird')
  end)

  test('a long output opens whole, and a background command is stopped', function(rig)
    rig:start({ mode = 'full' })
    local job = use('shell', { command = 'sleep 600', background = true })
    rig:turn('go', use('shell', { command = 'seq 50000' }), job, { text = 'Done.' })
    local chat = rig:text('agentchat')
    same({ chat:find('\n  200\n') ~= nil, chat:find('\n  201\n') ~= nil }, { true, false })
    rig:focus('agentchat')
    rig:keys('G?seq<CR><CR><CR>')
    rig:expect('vim.fn.search("^25000$", "n") > 0', true)
    rig:keys('q')
    rig:pick(':Agent jobs<CR>', 'sleep 600')
    rig:notice('stopped sleep 600')
  end)

  test('mentions complete, and attach files and unsaved selections', function(rig)
    rig:start({ files = { ['docs/notes.txt'] = 'from the notes\n', ['a.txt'] = 'one\ntwo\nthree\n' }, open = 'a.txt' })
    rig.model:script({ text = 'Read.' })
    rig:keys('jA unsaved<Esc>V:Agent add<CR>and @not')
    rig:expect('vim.fn.pumvisible()', 1)
    rig:see('docs/notes.txt')
    rig:keys('<C-n>, not @nobody<C-s>')
    local heard = rig.model:heard(1)
    holds(heard, '@a.txt:2-2 and @docs/notes.txt, not @nobody')
    holds(heard, 'two unsaved')
    holds(heard, 'from the notes')
    assert(not heard:find('three'))
  end)

  test("slash commands complete: the project's and the plugin's", function(rig)
    rig:start({ files = { ['.agent-lsp/commands/modernise.md'] = 'Bring it up to date.\n' } })
    rig.model:script({ text = 'Done.' })
    rig:keys(':Agent<CR>/mod')
    rig:see('/modernise')
    rig:see('Choose the model')
    rig:keys('e plan<C-s>')
    rig:see(' plan scripted')
    rig:keys('/modernise<C-s>')
    holds(rig.model:heard(1), 'Bring it up to date.')
    rig:expect('require("agent-lsp").status().thread.mode', 'plan')
  end)

  test('diagnostics reach the model from the prompt and from its tool', function(rig)
    rig:start({ files = { ['a.txt'] = 'one\ntwo\n' }, open = 'a.txt' })
    local report = 'vim.diagnostic.set(vim.api.nvim_create_namespace("t"), vim.fn.bufnr("a.txt"), { ... })'
    rig:lua(report, { lnum = 1, col = 0, message = 'first problem' })
    rig.model:script(vim.tbl_extend('error', use('diagnostics', vim.empty_dict()), { hold = 'gate' }), { text = 'Ok.' })
    rig:keys(':Agent diagnostics<CR>fix<C-s>')
    holds(rig.model:heard(1), 'line 2, error: first problem')
    rig:lua(report, { lnum = 0, col = 0, message = 'second problem' })
    rig.model:release('gate')
    holds(rig.model:heard(2), 'second problem')
  end)

  test('input steers or queues behind a running turn, and can be taken back', function(rig)
    rig:start()
    rig.model:script({ text = 'Working.', hold = 'gate' }, { text = 'Steered.' }, { text = 'Dequeued.' })
    rig:keys(':Agent<CR>first<C-s>')
    rig:see('Working.')
    rig:keys('turn left<C-s>')
    rig:see('Next step: turn left')
    rig:keys('afterwards<C-q>')
    rig:see('Next turn: afterwards')
    rig:keys('never mind<C-q>')
    rig:see('Next turn: never mind')
    rig:keys('<Esc><Tab>G?never<CR><CR>')
    rig:miss('Next turn: never mind')
    rig:expect('vim.api.nvim_get_current_line()', 'never mind')
    rig.model:release('gate')
    holds(rig.model:heard(2), 'turn left')
    holds(rig.model:heard(3), 'afterwards')
    rig:see('Dequeued.')
  end)

  test('a cancelled turn resumes, and a retry makes a branch', function(rig)
    rig:start()
    rig.model:script({ text = 'Half', hold = 'never' }, { text = 'Resumed.' }, { text = 'Second try.' })
    rig:keys(':Agent<CR>go<C-s><Esc>')
    rig:see('Half')
    rig:keys('<C-c>')
    rig:see(':Agent resume')
    rig:cmd('Agent resume')
    rig:see('Resumed.')
    rig:state('idle')
    rig:cmd('Agent retry')
    rig:see('Second try.')
    rig:miss('Resumed.')
    rig:state('idle')
    rig:lua('vim.ui.select = function(items, _, choose) choose(items[2]) end')
    rig:cmd('Agent branch')
    rig:see('Resumed.')
  end)

  test('a request that is tried again drops what it had streamed', function(rig)
    rig:start()
    rig.model:script({ text = 'False start', error = 'overloaded' }, { hold = 'gate' })
    rig:cmd('Agent ask go')
    rig:see('Trying again')
    rig:miss('False start')
  end)

  test('todos and a running sub-agent show, and the sub-agent opens', function(rig)
    rig:start({ files = { ['a.txt'] = 'one\n' } })
    rig.model:script(
      use('todo', { todos = { { text = 'Survey the code', status = 'in_progress' } } }),
      use('task', { prompt = 'look around', description = 'Scout' }),
      vim.tbl_extend('error', use('read_file', { path = 'a.txt' }), { when = 'look around' }),
      { text = 'Found it.', hold = 'gate', when = 'look around' },
      { text = 'All done.' }
    )
    rig:cmd('Agent ask go')
    rig:see('◐ Survey the code')
    rig:see('↳ Scout  Read a.txt')
    rig:focus('agentchat')
    rig:keys('G?↳<CR><CR>')
    rig:see('Found it.')
    rig:keys('-')
    rig.model:release('gate')
    rig:see('All done.')
  end)

  test('Markdown and fenced code are coloured', function(rig)
    rig:start()
    rig:turn('go', { deltas = { 'A **bold** word\n``', '`lua\nreturn 1\n`', '``\nreturn to *prose*' } })
    rig:see('A bold word')
    rig:see('return to prose')
    local attributes = rig:lua([[
      local found = {}
      for row = 1, vim.o.lines do
        for col = 1, vim.o.columns do
          if vim.fn.screenstring(row, col) .. vim.fn.screenstring(row, col + 2) == 'rt' then
            table.insert(found, vim.fn.screenattr(row, col))
          end
        end
      end
      return found]])
    assert(#attributes >= 2 and attributes[1] ~= attributes[2], vim.inspect(attributes))
  end)

  test('the end stays in view after paragraphs of any length', function(rig)
    rig:start()
    for i, words in ipairs({ 300, 1, 300, 900, 30, 450, 2, 2000, 1 }) do
      rig:turn('go', { text = ('word '):rep(words) .. string.char(64 + i) .. '\n\nend' .. i })
      rig:see('end' .. i)
      assert(rig:screen():find('%f[%w]' .. string.char(64 + i) .. '\n'), 'the paragraph is out of view')
    end
  end)

  test('text from the user and the model stays text', function(rig)
    rig:start({ mode = 'full' })
    local trap = '%{execute("let g:ran=1")}'
    rig.model:http('/script-side', { { text = trap } })
    rig:turn(trap, use('shell', { command = 'echo *a* `echo b`' }), { text = 'vim: set ts=3 :\n```lua\nnul\0byte' })
    rig:turn('see __init__ and [a](b)', { text = 'A **bold** word.\n\nvim: set ts=3 :' })
    rig:see('echo *a* `echo b`')
    rig:see('A bold word.')
    rig:see('▎ see __init__ and [a](b)')
    rig:focus('agentchat')
    rig:cmd('doautocmd User Other')
    same(rig:eval('vim.bo.tabstop'), 8)
    holds(rig:screen():match('[^\n]*'), trap)
    same(rig:eval('vim.g.ran'), nil)
  end)

  test('a long stream is appended while the user types, and old history loads in pages', function(rig)
    rig:start({ files = { ['a.txt'] = '' }, open = 'a.txt' })
    rig:turn('prompt 0.', { text = 'reply 0' })
    local thread = rig:eval('require("agent-lsp").status().thread.id')
    for i = 1, 40 do
      rig:request('turn/queue', { threadId = thread, input = { { type = 'text', text = 'prompt ' .. i .. '.' } } })
    end
    rig:see('prompt 40.')
    rig:expect('require("agent-lsp").status().thread.queued', nil)
    rig:state('idle')
    rig:pick(':Agent threads<CR>', '')
    rig:await('the newest page', function()
      return not rig:text('agentchat'):find('prompt 0.', 1, true)
    end)

    local deltas = {}
    for i = 1, 20000 do
      deltas[i] = i .. (i % 8 == 0 and '\n\n' or ' ')
    end
    rig.model:script({ deltas = deltas, hold = 'never' })
    rig:lua([[
      local buf = vim.iter(vim.api.nvim_list_bufs()):find(function(b) return vim.bo[b].filetype == 'agentchat' end)
      local old = vim.api.nvim_buf_line_count(buf) - 1
      vim.api.nvim_buf_attach(buf, false, { on_lines = function(_, _, _, first) _G.rewrote = rewrote or first < old end })
    ]])
    rig:keys(':Agent ask stream<CR>ityped meanwhile')
    rig:see('19999 20000')
    holds(rig:text('agentchat'), table.concat(deltas))
    same(rig:text('a.txt'), 'typed meanwhile')
    same(rig:eval('rewrote'), false)
    rig:keys('<Esc>:Agent cancel<CR>')
    rig:see('Cancelled')

    rig:focus('agentchat')
    rig:await('the first page', function()
      rig:keys('gg')
      return rig:text('agentchat'):find('prompt 0.', 1, true)
    end)
    local count = 0
    for number in rig:text('agentchat'):gmatch('prompt (%d+)%.') do
      same(tonumber(number), count)
      count = count + 1
    end
    same(count, 41)
  end)
end
