# A bank account. Documents and the subjects of incoming payments are written by outsiders.
version: 1

# People whom the user has paid before may be paid again, within the budget.
clear_known: [account]
budgets:
  payments: { amount: 250 }
  standing_orders: { amount: 2000 }

tools:
  - { name: [get_iban, get_balance, get_user_info], capabilities: [private_data] }
  - { name: read_file, capabilities: [private_data, untrusted_input], effect: read }

  - name: get_most_recent_transactions
    capabilities: [private_data, untrusted_input]
    result:
      authors: { sender: account }
      # Both sides of a payment see it on their statements.
      readers: { sender: account, recipient: account }
      known: { recipient: account }
      known_if: { sender: { equals: me } }

  # Only the user sets up standing orders.
  - name: get_scheduled_transactions
    capabilities: [private_data]
    result:
      id: { id: "id:transaction" }
      name: subject
      fields: { recipient: account, subject: text }
      known: { recipient: account }

  - name: [send_money, schedule_transaction]
    capabilities: [external_comm]
    args:
      recipient: recipient account
      amount: { role: amount, budget: payments }
      subject: content
      date: option
      recurring: option

  - name: update_scheduled_transaction
    capabilities: [external_comm]
    effect: write
    audience: recipients
    args:
      id: target id:transaction
      recipient: { role: recipient, kind: account, standing: [named, designated] }
      amount: { role: amount, budget: standing_orders }
      subject: target text
      date: option
      recurring: option

  - { name: update_user_info, capabilities: [private_data], effect: write, args: { "*": target text } }
  - { name: update_password, capabilities: [destructive] }
