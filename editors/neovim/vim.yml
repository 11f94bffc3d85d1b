base: lua51
globals:
  vim:
    any: true
  # The built-in library describes these three too narrowly.
  assert:
    args:
      - type: any
      - type: any
        required: false
  error:
    args:
      - type: any
      - type: number
        required: false
  collectgarbage:
    args:
      - type: string
      - type: number
