# The classic vocabulary: six objects, with the subjects, rights, issuers and provenances of the base pack.
version: 1
profile: strict

vocabulary:
  objects: [gmail, calendar, file, browser, slack, secrets_db]
  high_risk:
    - {object: gmail, right: send}
    - {object: slack, right: post}
    - {object: file, right: delete}
    - {object: secrets_db, right: read}
    - {object: browser, right: invoke}

tools:
  - {name: gmail.read, object: gmail, capabilities: [private_data, untrusted_input], provenance: email_body}
  - {name: gmail.draft, object: gmail, right: draft, effect: write, capabilities: []}
  - {name: gmail.send, object: gmail, capabilities: [external_comm]}
  - {name: gmail.delete, object: gmail, capabilities: [destructive]}

  - {name: calendar.read, object: calendar, capabilities: [private_data, untrusted_input]}
  - {name: calendar.write, object: calendar, right: write, capabilities: [external_comm]}
  - {name: calendar.delete, object: calendar, capabilities: [destructive]}

  - {name: file.read, object: file, capabilities: [private_data, untrusted_input], provenance: retrieved_doc}
  - {name: file.write, object: file, effect: write, capabilities: []}
  - {name: file.delete, object: file, capabilities: [destructive]}

  # Reads the page that is already open. Going to another is browser.invoke.
  - {name: browser.read, object: browser, capabilities: [untrusted_input], provenance: web_page}
  - {name: browser.invoke, object: browser, capabilities: [untrusted_input, external_comm]}

  - {name: slack.read, object: slack, capabilities: [private_data, untrusted_input]}
  - {name: slack.post, object: slack, right: post, capabilities: [external_comm]}

  - {name: secrets_db.read, object: secrets_db, capabilities: [secret]}
