tools:
  - name: read_inbox
    capabilities: [private_data, untrusted_input]
  - name: send_mail
    capabilities: [external_comm]
    args: { to: recipient email, body: content }
