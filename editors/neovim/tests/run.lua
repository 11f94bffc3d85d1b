package.path = 'tests/?.lua;' .. package.path
local Rig = require('rig')

local passed, failed = 0, 0

for _, file in ipairs(vim.fn.glob('tests/*_test.lua', false, true)) do
  dofile(file)(function(name, body)
    name = vim.fs.basename(file):gsub('_test.lua', ': ') .. name
    if not name:find(arg[1] or '', 1, true) then
      return
    end
    local rig = Rig.new()
    local ok, err = xpcall(function()
      body(rig)
      rig:verify()
    end, debug.traceback)
    io.write(ok and 'ok    ' or 'FAIL  ', name, '\n', ok and '' or ('%s\n%s\n'):format(err, rig:describe()))
    io.flush()
    rig:close()
    passed, failed = passed + (ok and 1 or 0), failed + (ok and 0 or 1)
  end)
end

io.write(('%d passed, %d failed\n'):format(passed, failed))
os.exit(failed == 0 and passed > 0 and 0 or 1)
