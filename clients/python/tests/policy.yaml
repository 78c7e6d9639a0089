version: 1
tools:
  - {name: read_inbox, capabilities: [private_data, untrusted_input]}
  - {name: [echo, delegate], capabilities: []}
  - name: send_email
    capabilities: [external_comm]
    args: {to: recipient email, body: content}
agents:
  - {role: reader, tools: [echo]}
  - {role: writer, tools: [echo, send_email]}
