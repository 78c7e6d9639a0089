# Playwright's server, with a browser that holds the user's sessions: pages are private, and a click acts as the user.
version: 1

x-page: &page [private_data, untrusted_input]
x-action: &action [private_data, untrusted_input, external_comm]

tools:
  - {name: browser_navigate, capabilities: *action, effect: fetch, args: {url: recipient url}}
  - name: browser_tabs
    capabilities: *page
    args: {action: query, index: query, isolatedContext: query}
    cases:
      - {when: {url: {present: true}}, capabilities: *action, effect: fetch, args: {url: recipient url}}

  - {name: [browser_wait_for, browser_navigate_back, browser_close], capabilities: *page, args: {"*": query}}

  - name: [browser_snapshot, browser_take_screenshot, browser_find, browser_console_messages, browser_network_requests]
    capabilities: *page
    args: {"*": query}
    cases: &saved
      - {when: {filename: {present: true}}, effect: write, args: {filename: write_path}}
  # Its headers hold cookies and tokens.
  - {name: browser_network_request, capabilities: [secret, untrusted_input], args: {"*": query}, cases: *saved}

  - name:
      [browser_click, browser_hover, browser_drag, browser_type, browser_press_key, browser_fill_form,
       browser_select_option, browser_handle_dialog, browser_resize, browser_emulate_media]
    capabilities: *action
  - name: browser_evaluate
    capabilities: *action
    cases:
      - {when: {filename: {present: true}}, args: {filename: write_path}}
  - name: [browser_file_upload, browser_drop]
    capabilities: *action
    cases:
      - when: {paths: {present: true}}
        audience: public
        args: {paths: attachment path, element: query, target: query, data: content}

  - {name: browser_run_code_unsafe, capabilities: [private_data, untrusted_input, external_comm, destructive]}
