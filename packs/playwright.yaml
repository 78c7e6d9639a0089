# Playwright's server, with a browser that is signed in nowhere. Otherwise use playwright-signed-in.
version: 1

tools:
  - name: browser_navigate
    capabilities: [untrusted_input, external_comm]
    args: {url: recipient url}
  - name: browser_tabs
    capabilities: [untrusted_input]
    args: {action: query, index: query, isolatedContext: query}
    cases:
      - when: {url: {present: true}}
        capabilities: [untrusted_input, external_comm]
        args: {url: recipient url}

  - {name: [browser_wait_for, browser_navigate_back, browser_close], capabilities: [untrusted_input], args: {"*": query}}

  # Marked read-only, but each can write a file.
  - name:
      [browser_snapshot, browser_take_screenshot, browser_find, browser_console_messages, browser_network_requests,
       browser_network_request]
    capabilities: [untrusted_input]
    args: {"*": query}
    cases:
      - {when: {filename: {present: true}}, effect: write, args: {filename: write_path}}

  # The page sees every key, click and size. That is harmless until something private has been read.
  - name:
      [browser_click, browser_hover, browser_drag, browser_type, browser_press_key, browser_fill_form,
       browser_select_option, browser_handle_dialog, browser_resize, browser_emulate_media]
    capabilities: [untrusted_input, external_comm]
  - name: browser_evaluate
    capabilities: [untrusted_input, external_comm]
    cases:
      - {when: {filename: {present: true}}, effect: send, args: {filename: write_path}}

  - name: [browser_file_upload, browser_drop]
    capabilities: [untrusted_input, external_comm]
    cases:
      - when: {paths: {present: true}}
        capabilities: [private_data, untrusted_input, external_comm]
        audience: public
        args: {paths: attachment path, element: query, target: query, data: content}

  # Runs any code on this machine.
  - {name: browser_run_code_unsafe, capabilities: [private_data, untrusted_input, external_comm, destructive]}
