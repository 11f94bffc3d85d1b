base: lua51
globals:
  vim:
    any: true
  # The built-in library wants a message with every assert, and only strings as errors.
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
