# Most of what an Agent can have. It needs a ModelRoute, the ConfigMaps and the Secret that it names, and your own URLs.
apiVersion: bridle.dev/v1alpha1
kind: Agent
metadata:
  name: support
spec:
  description: Helps customers with orders, refunds and product questions.
  instructions: Be brief. Give prices in euros.
  modelRef: {name: chat}
  isolation: Shared # or Dedicated
  maxSteps: 8
  knowledge:
    - name: policies
      configMap: {name: support-policies}
    - name: manuals
      git: {url: "https://git.example.com/shop/manuals.git", ref: main, paths: ["**/*.md", "**/*.pdf"]}
      interval: 10m
    - name: uploads
      upload: {} # filled with `bridle ingest`. In local mode, `path: DIR` reads a folder.
  tools:
    - name: calculator
      calculator: {}
    - name: stores
      table: {configMap: {name: stores}, key: stores.csv}
    - name: web
      webSearch: {provider: SearXNG, url: "https://search.example.com"}
      approval: {by: Requester}
    - name: orders
      mcp:
        url: http://orders.shop.svc:8080/mcp
        headersFrom: [{name: Authorization, secretKeyRef: {name: orders, key: token}}]
        bind: {customer: "${user.email}"} # set from the signed-in user; the model can't see or change it
        allow: [get_order, refund_order]
      approval: {by: Approvers, tools: [refund_order], quorum: 2, timeout: 24h}
  release:
    grounding: Required # the default when there is knowledge; or Advisory, or Disabled
    maxErrorRate: 0.1 # among released answers; needs calibrationRef
    calibrationRef: {name: support-calibration}
    deliberation: {candidates: 3, maxTokens: 4000, timeout: 20s}
  memory:
    facts: {max: 20, consolidate: "0 3 * * *"}
    perUser: {retention: 2160h}
  chat:
    host: help.example.com
    title: Shop help
    color: "#0a6e5c"
    access: Login # by invitation or OIDC, the default; or Public
