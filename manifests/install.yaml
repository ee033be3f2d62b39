# Generated from charts/bridle by `make generate`. Do not edit.
apiVersion: v1
kind: Namespace
metadata:
  name: bridle-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: bridle-gateway
  namespace: bridle-system
  labels:
    app.kubernetes.io/part-of: bridle
    app.kubernetes.io/component: gateway
    app.kubernetes.io/name: bridle-gateway
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: bridle-operator
  namespace: bridle-system
  labels:
    app.kubernetes.io/part-of: bridle
    app.kubernetes.io/component: operator
    app.kubernetes.io/name: bridle-operator
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: bridle-models
  namespace: bridle-system
  labels:
    app.kubernetes.io/part-of: bridle
    app.kubernetes.io/component: models
    app.kubernetes.io/name: bridle-models
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: bridle-operator
  namespace: bridle-system
  labels:
    app.kubernetes.io/part-of: bridle
    app.kubernetes.io/component: operator
    app.kubernetes.io/name: bridle-operator
data:
  settings.json: |
    {
      "imagePullSecrets": [],
      "logLevel": "info,tantivy=warn,rmcp=warn",
      "metricsAllowFrom": [],
      "models": {
        "affinity": {},
        "alwaysOn": false,
        "env": [],
        "existingClaim": "",
        "image": "",
        "nodeSelector": {},
        "priorityClassName": "",
        "pullSecrets": [],
        "replicas": 1,
        "resources": {
          "limits": {
            "memory": "3Gi"
          },
          "requests": {
            "cpu": "100m",
            "memory": "1Gi"
          }
        },
        "scaling": {},
        "tolerations": [],
        "topologySpreadConstraints": []
      },
      "namespace": "bridle-system",
      "namespaces": {},
      "networkEnv": [],
      "podSecurityContext": {
        "fsGroup": 65532,
        "fsGroupChangePolicy": "OnRootMismatch",
        "runAsGroup": 65532,
        "runAsNonRoot": true,
        "runAsUser": 65532,
        "seccompProfile": {
          "type": "RuntimeDefault"
        }
      },
      "runtime": {
        "affinity": {},
        "allowFrom": [],
        "chat": {
          "allowFrom": [],
          "annotations": {},
          "domains": [],
          "ingressClassName": ""
        },
        "database": {
          "secretKey": "url",
          "secretName": ""
        },
        "env": [],
        "image": "",
        "nodeSelector": {},
        "priorityClassName": "",
        "pullSecrets": [],
        "replicas": 1,
        "resources": {
          "limits": {
            "memory": "1Gi"
          },
          "requests": {
            "cpu": "10m",
            "memory": "64Mi"
          }
        },
        "retention": {
          "artifacts": "forever",
          "runs": "forever",
          "spend": "forever",
          "threads": "forever",
          "traces": "forever"
        },
        "scaling": {},
        "storage": {
          "className": "",
          "size": "1Gi"
        },
        "tolerations": [],
        "topologySpreadConstraints": []
      },
      "sandbox": {
        "maxConcurrent": 32,
        "maxLimits": {
          "cpu": 8,
          "disk": "32Gi",
          "memory": "16Gi",
          "processes": 8192
        },
        "maxPerNamespace": 8,
        "nodeSelector": {},
        "pullSecrets": [],
        "requests": {
          "cpu": "100m",
          "memory": "128Mi"
        },
        "runnerImage": "",
        "runtimeClassName": "",
        "setup": {
          "allowUnenforced": false,
          "egress": [
            {
              "ports": [
                {
                  "port": 53,
                  "protocol": "UDP"
                },
                {
                  "port": 53,
                  "protocol": "TCP"
                }
              ],
              "to": [
                {
                  "namespaceSelector": {
                    "matchLabels": {
                      "kubernetes.io/metadata.name": "kube-system"
                    }
                  },
                  "podSelector": {
                    "matchLabels": {
                      "k8s-app": "kube-dns"
                    }
                  }
                }
              ]
            },
            {
              "ports": [
                {
                  "port": 80,
                  "protocol": "TCP"
                },
                {
                  "port": 443,
                  "protocol": "TCP"
                }
              ],
              "to": [
                {
                  "ipBlock": {
                    "cidr": "0.0.0.0/0",
                    "except": [
                      "10.0.0.0/8",
                      "100.64.0.0/10",
                      "168.63.129.16/32",
                      "169.254.0.0/16",
                      "172.16.0.0/12",
                      "192.0.0.0/24",
                      "192.168.0.0/16",
                      "198.18.0.0/15",
                      "240.0.0.0/4"
                    ]
                  }
                }
              ]
            }
          ],
          "publicInternet": true
        },
        "tolerations": [],
        "users": {
          "count": 40000,
          "first": 20000
        }
      },
      "tls": {
        "caSecretName": "",
        "enabled": false
      },
      "tracing": {
        "env": [],
        "relayed": false
      },
      "trustedCas": "",
      "watchNamespaces": [],
      "worker": {
        "affinity": {},
        "disk": "4Gi",
        "env": [],
        "image": "",
        "maxRunning": 16,
        "maxRunningPerNamespace": 4,
        "nodeSelector": {},
        "priorityClassName": "",
        "pullSecrets": [],
        "resources": {
          "limits": {
            "memory": "2Gi"
          },
          "requests": {
            "cpu": "50m",
            "memory": "128Mi"
          }
        },
        "tolerations": [],
        "topologySpreadConstraints": []
      }
    }
---
# Generated from the types in crds/ by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: agents.bridle.dev
spec:
  group: bridle.dev
  names:
    categories:
    - bridle
    kind: Agent
    plural: agents
    shortNames:
    - bag
    singular: agent
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .spec.modelRef.name
      name: Model
      type: string
    - jsonPath: .status.knowledge.documents
      name: Documents
      type: integer
    - jsonPath: .status.pendingApprovals
      name: Approvals
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.evaluation.phase
      name: Evaluation
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: An assistant that answers from its documents and tools.
        properties:
          spec:
            description: What the Agent knows, what it may do, and the model that it uses.
            properties:
              chat:
                description: "The chat page: its address, its looks, who may use it, and how much."
                nullable: true
                properties:
                  access:
                    default: Login
                    description: "`Login` admits those who sign in. `Public` also admits anonymous visitors."
                    enum:
                    - Login
                    - Public
                    type: string
                  allowedOrigins:
                    description: >-
                      The sites that may embed the page and call the API from a browser, such as
                      `https://www.example.com`.
                    items:
                      maxLength: 270
                      pattern: ^https?://[a-z0-9]([-a-z0-9.]*[a-z0-9])?(:[0-9]{1,5})?$
                      type: string
                    maxItems: 32
                    type: array
                  color:
                    description: The accent colour, such as `#0a6e5c`.
                    nullable: true
                    pattern: ^#([0-9a-fA-F]{3}){1,2}$
                    type: string
                  greeting:
                    description: What an empty thread shows.
                    maxLength: 2048
                    nullable: true
                    type: string
                  host:
                    description: |-
                      The page's DNS name. It reaches only this Agent, and no other Agent in the cluster can claim it. Without one, the
                      page is at `/chat/NAME/` on the runtime.
                    maxLength: 253
                    nullable: true
                    pattern: ^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?\.)+[a-z]([-a-z0-9]{0,61}[a-z0-9])?$
                    type: string
                  httpRoute:
                    description: Publishes the host with an HTTPRoute on this Gateway.
                    nullable: true
                    properties:
                      gateway:
                        description: The Gateway's name.
                        maxLength: 253
                        minLength: 1
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      namespace:
                        description: The Gateway's namespace. The default is the Agent's.
                        maxLength: 63
                        minLength: 1
                        nullable: true
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      sectionName:
                        description: One of its listeners, such as the one with TLS. The default is all of them.
                        maxLength: 253
                        minLength: 1
                        nullable: true
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                    required:
                    - gateway
                    type: object
                  ingress:
                    description: Publishes the host with an Ingress, which is the default.
                    nullable: true
                    properties:
                      className:
                        description: The IngressClass. The default is the chart's, and then the cluster's.
                        maxLength: 253
                        minLength: 1
                        nullable: true
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                    type: object
                  limits:
                    description: How much the Agent may be used, by whichever way a message comes.
                    nullable: true
                    properties:
                      costPerMonth:
                        description: What everyone together may spend in a UTC month.
                        format: double
                        maximum: 1000000.0
                        minimum: 0.0
                        nullable: true
                        type: number
                      perAgent:
                        description: For everyone together.
                        nullable: true
                        properties:
                          costPerDay:
                            description: Spend in a UTC day, in the currency of the route's prices.
                            format: double
                            maximum: 1000000.0
                            minimum: 0.0
                            nullable: true
                            type: number
                          messagesPerDay:
                            description: Messages in a UTC day.
                            format: uint32
                            maximum: 1000000000.0
                            minimum: 0.0
                            nullable: true
                            type: integer
                          messagesPerMinute:
                            description: Messages and searches in a minute.
                            format: uint32
                            maximum: 1000000.0
                            minimum: 1.0
                            nullable: true
                            type: integer
                          tokensPerDay:
                            description: Tokens, in and out, in a UTC day.
                            format: uint32
                            maximum: 2000000000.0
                            minimum: 0.0
                            nullable: true
                            type: integer
                        type: object
                      perUser:
                        description: |-
                          For each user, key and visitor. Visitors and uninvited accounts have defaults: 10 messages a minute, 200
                          messages and 200,000 tokens a day.
                        nullable: true
                        properties:
                          costPerDay:
                            description: Spend in a UTC day, in the currency of the route's prices.
                            format: double
                            maximum: 1000000.0
                            minimum: 0.0
                            nullable: true
                            type: number
                          messagesPerDay:
                            description: Messages in a UTC day.
                            format: uint32
                            maximum: 1000000000.0
                            minimum: 0.0
                            nullable: true
                            type: integer
                          messagesPerMinute:
                            description: Messages and searches in a minute.
                            format: uint32
                            maximum: 1000000.0
                            minimum: 1.0
                            nullable: true
                            type: integer
                          tokensPerDay:
                            description: Tokens, in and out, in a UTC day.
                            format: uint32
                            maximum: 2000000000.0
                            minimum: 0.0
                            nullable: true
                            type: integer
                        type: object
                      public:
                        description: |-
                          For all visitors and uninvited accounts together. The defaults are 60 messages a minute, and 2,000 messages and
                          2,000,000 tokens a day.
                        nullable: true
                        properties:
                          costPerDay:
                            description: Spend in a UTC day, in the currency of the route's prices.
                            format: double
                            maximum: 1000000.0
                            minimum: 0.0
                            nullable: true
                            type: number
                          messagesPerDay:
                            description: Messages in a UTC day.
                            format: uint32
                            maximum: 1000000000.0
                            minimum: 0.0
                            nullable: true
                            type: integer
                          messagesPerMinute:
                            description: Messages and searches in a minute.
                            format: uint32
                            maximum: 1000000.0
                            minimum: 1.0
                            nullable: true
                            type: integer
                          tokensPerDay:
                            description: Tokens, in and out, in a UTC day.
                            format: uint32
                            maximum: 2000000000.0
                            minimum: 0.0
                            nullable: true
                            type: integer
                        type: object
                    type: object
                  logo:
                    description: An image, as an `https` URL or a base64 `data:` URL.
                    maxLength: 32768
                    nullable: true
                    pattern: >-
                      ^(https://[^\s]+|data:image/(png|jpeg|gif|webp|svg\+xml);base64,[A-Za-z0-9+/=]+)$
                    type: string
                  oidc:
                    description: Sign-in through an OpenID Connect provider.
                    nullable: true
                    properties:
                      audience:
                        description: An audience that bearer tokens may have instead of `clientId`.
                        maxLength: 256
                        minLength: 1
                        nullable: true
                        type: string
                      clientId:
                        description: >-
                          The client that is registered there, with the page's address as its redirect
                          URI.
                        maxLength: 256
                        minLength: 1
                        type: string
                      clientSecretRef:
                        description: The client's secret. A public client has none.
                        nullable: true
                        properties:
                          key:
                            description: The key within the Secret.
                            maxLength: 253
                            minLength: 1
                            pattern: ^[-._a-zA-Z0-9]+$
                            type: string
                          name:
                            description: The Secret's name.
                            maxLength: 253
                            minLength: 1
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                        required:
                        - key
                        - name
                        type: object
                      domains:
                        description: Admits those whose verified address is at one of these domains.
                        items:
                          maxLength: 253
                          pattern: ^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?\.)+[a-z]([-a-z0-9]{0,61}[a-z0-9])?$
                          type: string
                        maxItems: 32
                        type: array
                      groups:
                        description: Admits the members of these groups.
                        items:
                          maxLength: 256
                          minLength: 1
                          type: string
                        maxItems: 32
                        type: array
                      groupsClaim:
                        description: The claim that lists a user's groups. The default is `groups`.
                        maxLength: 256
                        minLength: 1
                        nullable: true
                        type: string
                      issuer:
                        description: >-
                          The provider's issuer URL. It must be `https`, unless it is a loopback or
                          private address or a Service.
                        maxLength: 512
                        minLength: 1
                        type: string
                      scopes:
                        description: Scopes to ask for beside `openid`, `email` and `profile`.
                        items:
                          maxLength: 256
                          pattern: ^[!-~]+$
                          type: string
                        maxItems: 16
                        type: array
                    required:
                    - clientId
                    - issuer
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .domains
                      message: list the domains or groups that may sign in
                      rule: >-
                        (has(self.domains) && size(self.domains) > 0) || (has(self.groups) &&
                        size(self.groups) > 0)
                  owner:
                    description: >-
                      The first owner, who manages the Agent in its panel and needs no Kubernetes
                      account.
                    nullable: true
                    properties:
                      email:
                        description: The address that they sign in with.
                        maxLength: 254
                        pattern: ^[^@\s]+@[^@\s]+\.[^@\s]+$
                        type: string
                      invitationRef:
                        description: >-
                          A random token of at least 24 characters. `#invitation=TOKEN` after the page's
                          address works once.
                        properties:
                          key:
                            description: The key within the Secret.
                            maxLength: 253
                            minLength: 1
                            pattern: ^[-._a-zA-Z0-9]+$
                            type: string
                          name:
                            description: The Secret's name.
                            maxLength: 253
                            minLength: 1
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                        required:
                        - key
                        - name
                        type: object
                    required:
                    - email
                    - invitationRef
                    type: object
                  registration:
                    description: >-
                      Lets anyone make an account without an invitation. Its address then counts as
                      unverified.
                    type: boolean
                  title:
                    description: The page's heading. The default is the Agent's name.
                    maxLength: 120
                    minLength: 1
                    nullable: true
                    type: string
                  tls:
                    description: >-
                      The certificate of the Ingress. Without it, the ingress controller's own
                      settings apply.
                    nullable: true
                    properties:
                      clusterIssuer:
                        description: A cert-manager ClusterIssuer.
                        maxLength: 253
                        minLength: 1
                        nullable: true
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      issuer:
                        description: A cert-manager Issuer.
                        maxLength: 253
                        minLength: 1
                        nullable: true
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      secretName:
                        description: |-
                          The Secret that holds the certificate, or that cert-manager is to put it in. With an issuer, the default is
                          named after the Ingress; with none, it is the controller's default certificate.
                        maxLength: 253
                        minLength: 1
                        nullable: true
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: set at most one of issuer and clusterIssuer
                      rule: "!(has(self.issuer) && has(self.clusterIssuer))"
                  trustOwners:
                    description: >-
                      Lets tools rely on the addresses that owners invite. An owner can then act as
                      any `${user.email}`.
                    type: boolean
                type: object
                x-kubernetes-validations:
                - fieldPath: .host
                  message: tls, ingress and httpRoute need a host
                  rule: has(self.host) || !(has(self.tls) || has(self.ingress) || has(self.httpRoute))
                - fieldPath: .httpRoute
                  message: httpRoute takes the place of ingress, and its Gateway holds the certificate
                  rule: "!has(self.httpRoute) || !(has(self.ingress) || has(self.tls))"
              description:
                description: >-
                  What the Agent is for. Its model sees this, as does an Agent that uses it as a
                  tool.
                maxLength: 1024
                nullable: true
                type: string
              evaluation:
                description: A suite that a changed spec must pass before it serves, and a canary after that.
                nullable: true
                properties:
                  canary:
                    description: >-
                      Lets a revision that has passed answer a share of the threads first, and
                      compares it with the serving one.
                    nullable: true
                    properties:
                      minSamples:
                        default: 100
                        description: The fewest turns that the new revision must take.
                        format: uint64
                        maximum: 1000000.0
                        minimum: 1.0
                        type: integer
                      tolerate:
                        default:
                          errorRateIncrease: 0.02
                          qualityDrop: 0.03
                        description: How much worse than the serving revision it may be.
                        properties:
                          errorRateIncrease:
                            default: 0.02
                            description: "How much the share of turns that fail may rise: 0.02 allows 1% to become 3%."
                            format: double
                            maximum: 1.0
                            minimum: 0.0
                            type: number
                          qualityDrop:
                            default: 0.03
                            description: |-
                              How much the mean score of a turn may fall. An answer scores 1, a failure 0 and any other outcome 0.5, unless
                              its user rates it.
                            format: double
                            maximum: 1.0
                            minimum: 0.0
                            type: number
                        type: object
                      weight:
                        description: >-
                          The percentage of threads that the new revision answers. The rest are what it
                          is compared with.
                        format: uint32
                        maximum: 99.0
                        minimum: 1.0
                        type: integer
                    required:
                    - weight
                    type: object
                  minScore:
                    description: >-
                      The score that passes, from 0 to 1. Defaults to the suite's `minScore`, or else
                      1.
                    format: double
                    maximum: 1.0
                    minimum: 0.0
                    nullable: true
                    type: number
                  suiteRef:
                    description: >-
                      The suite, in a ConfigMap of this namespace. A rollout of the Agent's
                      ModelRoute can run it too.
                    properties:
                      key:
                        description: The key that holds the suite. Defaults to the only one, or else `suite.yaml`.
                        maxLength: 253
                        minLength: 1
                        nullable: true
                        pattern: ^[-._a-zA-Z0-9]+$
                        type: string
                      name:
                        description: The ConfigMap's name.
                        maxLength: 253
                        minLength: 1
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                required:
                - suiteRef
                type: object
              instructions:
                description: >-
                  How the model should behave. The local reader only quotes, and takes no
                  instructions.
                maxLength: 32768
                nullable: true
                type: string
              isolation:
                default: Shared
                description: "`Shared` uses the namespace's runtime. `Dedicated` gives the Agent its own pod, account and volume."
                enum:
                - Shared
                - Dedicated
                type: string
                x-kubernetes-validations:
                - message: isolation is immutable
                  rule: self == oldSelf
              knowledge:
                description: The documents that the Agent answers from.
                items:
                  description: A set of documents. Set exactly one of the fields that say where they are.
                  properties:
                    configMap:
                      description: >-
                        A ConfigMap in the Agent's namespace. Each key is a document, and edits take
                        effect at once.
                      nullable: true
                      properties:
                        name:
                          description: The object's name.
                          maxLength: 253
                          minLength: 1
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                      required:
                      - name
                      type: object
                    git:
                      description: Files in a git repository.
                      nullable: true
                      properties:
                        paths:
                          description: >-
                            Globs of the files to read, such as `docs/**/*.md`, or folders. The default is
                            every file that isn't hidden.
                          items:
                            maxLength: 255
                            minLength: 1
                            type: string
                          maxItems: 32
                          type: array
                        ref:
                          description: >-
                            A branch, a tag or a full commit id. The default is the repository's default
                            branch.
                          maxLength: 255
                          minLength: 1
                          nullable: true
                          type: string
                        secretRef:
                          description: >-
                            A Secret with `username` and `password`, `bearerToken`, or `identity` and
                            `known_hosts`.
                          nullable: true
                          properties:
                            name:
                              description: The object's name.
                              maxLength: 253
                              minLength: 1
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - name
                          type: object
                        url:
                          description: The repository's address, over HTTPS, HTTP, SSH or git's own protocol.
                          maxLength: 2048
                          minLength: 1
                          type: string
                      required:
                      - url
                      type: object
                    interval:
                      description: "How often `git`, `url` or `path` is read again: 1s or more. The default is 1h."
                      maxLength: 40
                      nullable: true
                      pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                      type: string
                    name:
                      description: The source's name, unique within the Agent.
                      maxLength: 63
                      minLength: 1
                      pattern: ^[a-zA-Z0-9][-_.a-zA-Z0-9]*$
                      type: string
                    path:
                      description: A folder of documents, relative to the manifest. Local mode only.
                      maxLength: 4096
                      minLength: 1
                      nullable: true
                      type: string
                    upload:
                      description: >-
                        Files that `bridle ingest` uploads. They are kept in the runtime's database,
                        under this source's name.
                      nullable: true
                      type: object
                    url:
                      description: Pages and files on the web.
                      nullable: true
                      properties:
                        allowPrivate:
                          description: >-
                            Lets the hosts of `pages` and `sitemap` have private addresses. Any other host
                            must still be public.
                          type: boolean
                        headersFrom:
                          description: >-
                            Headers whose values are in Secrets. They go only to the hosts of `pages` and
                            `sitemap`.
                          items:
                            description: A named value that is read from a Secret.
                            properties:
                              name:
                                description: The name of the header or environment variable.
                                maxLength: 128
                                minLength: 1
                                type: string
                              secretKeyRef:
                                description: Where its value is.
                                properties:
                                  key:
                                    description: The key within the Secret.
                                    maxLength: 253
                                    minLength: 1
                                    pattern: ^[-._a-zA-Z0-9]+$
                                    type: string
                                  name:
                                    description: The Secret's name.
                                    maxLength: 253
                                    minLength: 1
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                            required:
                            - name
                            - secretKeyRef
                            type: object
                          maxItems: 8
                          type: array
                        pages:
                          description: Addresses to read, each one a document.
                          items:
                            maxLength: 2048
                            type: string
                          maxItems: 100
                          type: array
                        sitemap:
                          description: >-
                            The address of a sitemap or a sitemap index. The pages that it lists on its own
                            host are read.
                          maxLength: 2048
                          nullable: true
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: set pages or sitemap
                        rule: has(self.sitemap) || (has(self.pages) && size(self.pages) > 0)
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of configMap, git, url, upload and path
                    rule: "[has(self.configMap), has(self.git), has(self.url), has(self.upload), has(self.path)].exists_one(given, given)"
                  - fieldPath: .interval
                    message: a ConfigMap or an upload takes effect at once, and has no interval
                    rule: "!has(self.interval) || !(has(self.configMap) || has(self.upload))"
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              maxSteps:
                default: 8
                description: The most model calls in one turn's loop.
                format: uint32
                maximum: 64.0
                minimum: 1.0
                type: integer
              maxTokens:
                default: 100000
                description: The most tokens, in and out, that one turn may use.
                format: uint32
                maximum: 10000000.0
                minimum: 1.0
                type: integer
              memory:
                description: What the Agent remembers from one thread to the next.
                nullable: true
                properties:
                  facts:
                    description: Facts that the owner keeps. Every turn of every user has them.
                    nullable: true
                    properties:
                      consolidate:
                        description: >-
                          When the model merges the facts if there are more than `max`, in the five
                          fields of cron, such as `0 3 * * *`.
                        maxLength: 128
                        minLength: 1
                        nullable: true
                        type: string
                      max:
                        default: 20
                        description: >-
                          How many facts a consolidation leaves. Without `consolidate`, no more than this
                          can be added.
                        format: uint32
                        maximum: 200.0
                        minimum: 1.0
                        type: integer
                      propose:
                        description: |-
                          Whether the model proposes facts from finished threads, for the owner to accept. The default is true when there
                          is a `modelRef`.
                        nullable: true
                        type: boolean
                      timeZone:
                        description: >-
                          The time zone that `consolidate` is read in, such as `Europe/Paris`. The
                          default is UTC.
                        maxLength: 64
                        minLength: 1
                        nullable: true
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .timeZone
                      message: timeZone needs consolidate
                      rule: has(self.consolidate) || !has(self.timeZone)
                  finishedAfter:
                    default: 15m
                    description: >-
                      How long a thread must be quiet to count as finished. Then the model reads it
                      for facts and memories.
                    maxLength: 40
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                    type: string
                  perUser:
                    description: What each user has asked the Agent to remember. Only that user's turns have it.
                    nullable: true
                    properties:
                      maxTokens:
                        default: 500
                        description: The most tokens of a user's memories that one turn recalls.
                        format: uint32
                        maximum: 8192.0
                        minimum: 16.0
                        type: integer
                      retention:
                        default: 2160h
                        description: How long a memory is kept after the user last said it.
                        maxLength: 40
                        pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                        type: string
                    type: object
                type: object
              modelRef:
                description: >-
                  The ModelRoute that writes the answers. Without one, the local reader quotes
                  the documents or abstains.
                nullable: true
                properties:
                  name:
                    description: The object's name.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
              release:
                description: What an answer must pass before it is released.
                nullable: true
                properties:
                  calibrationKey:
                    description: >-
                      An Ed25519 public key, as PEM. With it, only a calibration that was signed with
                      its private key counts.
                    maxLength: 512
                    minLength: 1
                    nullable: true
                    type: string
                  calibrationRef:
                    description: >-
                      The ConfigMap that `bridle calibrate` prints. While it is missing, altered or
                      stale, the Agent abstains.
                    nullable: true
                    properties:
                      name:
                        description: The object's name.
                        maxLength: 253
                        minLength: 1
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  deliberation:
                    description: >-
                      Tries more candidates for an answer that is uncertain but recoverable. Without
                      it, there is one draft.
                    nullable: true
                    properties:
                      candidates:
                        default: 3
                        description: The most further candidates, each of which is one call.
                        format: uint32
                        maximum: 8.0
                        minimum: 2.0
                        type: integer
                      maxTokens:
                        default: 8000
                        description: The most tokens, in and out, that the candidates may use together.
                        format: uint32
                        maximum: 1000000.0
                        minimum: 1.0
                        type: integer
                      timeout:
                        default: 30s
                        description: The longest that writing and checking the candidates may take.
                        maxLength: 40
                        pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                        type: string
                    type: object
                  evidence:
                    description: What is done to the evidence before a model sees it.
                    nullable: true
                    properties:
                      enabled:
                        default: true
                        description: >-
                          Whether the stage runs. Without `evidence`, it runs unless grounding is
                          `Disabled`.
                        type: boolean
                      maxAge:
                        description: |-
                          For a question about the present, dated evidence that is older than this is dropped. Without it, evidence over
                          a year old gives way only to newer evidence.
                        maxLength: 40
                        nullable: true
                        pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                        type: string
                      minWebSources:
                        default: 2
                        description: How many independent sites must support a claim that rests on the web alone.
                        format: uint32
                        maximum: 5.0
                        minimum: 1.0
                        type: integer
                      onConflict:
                        default: Abstain
                        description: "When sources contradict each other on the question: `Abstain`, or `Degrade`, which answers with a warning."
                        enum:
                        - Abstain
                        - Degrade
                        type: string
                    type: object
                  grounding:
                    description: |-
                      `Required` releases only claims that the evidence supports. `Advisory` checks them and warns. The default is
                      `Required` for an Agent with knowledge, and `Disabled` otherwise.
                    enum:
                    - Required
                    - Advisory
                    - Disabled
                    - null
                    nullable: true
                    type: string
                  highRisk:
                    description: Claims that need more support.
                    nullable: true
                    properties:
                      minSupport:
                        default: 0.8
                        description: The least score of a high-risk claim.
                        format: double
                        maximum: 1.0
                        minimum: 0.01
                        type: number
                      terms:
                        description: >-
                          Words and phrases that make a claim high-risk, beside the built-in ones about
                          health, safety, law and investing.
                        items:
                          maxLength: 64
                          minLength: 1
                          type: string
                        maxItems: 64
                        type: array
                    type: object
                  judgeRef:
                    description: A ModelRoute that judges the claims in place of the local entailment model.
                    nullable: true
                    properties:
                      name:
                        description: The object's name.
                        maxLength: 253
                        minLength: 1
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  maxErrorRate:
                    description: |-
                      The largest share of wrong answers among those released. The default is the rate that the calibration was
                      made for.
                    format: double
                    nullable: true
                    type: number
                  minSupport:
                    description: The least score, from 0 to 1, of a supported claim. The default is 0.5.
                    format: double
                    maximum: 1.0
                    minimum: 0.01
                    nullable: true
                    type: number
                  repair:
                    description: What is done about unsupported claims.
                    nullable: true
                    properties:
                      remove:
                        default: true
                        description: >-
                          Whether claims that are still unsupported are cut out, so that the rest can be
                          released.
                        type: boolean
                      rewrites:
                        default: 1
                        description: How often the model may rewrite a draft that has unsupported claims.
                        format: uint32
                        maximum: 3.0
                        minimum: 0.0
                        type: integer
                    type: object
                type: object
                x-kubernetes-validations:
                - fieldPath: .calibrationRef
                  message: maxErrorRate needs calibrationRef, the ConfigMap that `bridle calibrate` prints
                  rule: "!has(self.maxErrorRate) || has(self.calibrationRef)"
                - fieldPath: .calibrationRef
                  message: calibrationKey needs calibrationRef
                  rule: "!has(self.calibrationKey) || has(self.calibrationRef)"
                - fieldPath: .maxErrorRate
                  message: must be above 0 and below 1
                  rule: "!has(self.maxErrorRate) || (self.maxErrorRate > 0.0 && self.maxErrorRate < 1.0)"
              retrieval:
                description: >-
                  How the documents are searched. The default fuses keywords and local
                  embeddings, and follows the graph.
                nullable: true
                properties:
                  embeddingRef:
                    description: The ModelRoute that makes the embeddings. The default is the local model.
                    nullable: true
                    properties:
                      name:
                        description: The object's name.
                        maxLength: 253
                        minLength: 1
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  embeddings:
                    default: true
                    description: Rank by meaning.
                    type: boolean
                  graph:
                    default: true
                    description: >-
                      Follow names from one document to another, for questions that take two to
                      answer.
                    type: boolean
                  keywords:
                    default: true
                    description: Rank by the words that a passage shares with the query.
                    type: boolean
                  rerank:
                    default: false
                    description: >-
                      Have the local reranker read the best passages and order them again. It adds
                      about a second to a search.
                    type: boolean
                type: object
                x-kubernetes-validations:
                - message: search needs keywords or embeddings
                  rule: self.keywords || self.embeddings
                - fieldPath: .embeddingRef
                  message: is unused while embeddings is false
                  rule: self.embeddings || !has(self.embeddingRef)
              routing:
                description: Where the gateway must not send this Agent's prompts.
                nullable: true
                properties:
                  refuseCanary:
                    default: false
                    description: Never let a model that is being rolled out answer for this Agent.
                    type: boolean
                  refuseProviders:
                    description: Providers that must not see this Agent's requests, even as fallbacks.
                    items:
                      enum:
                      - OpenAI
                      - AzureOpenAI
                      - AzureAIFoundry
                      - Groq
                      - Mistral
                      - NvidiaNIM
                      - OpenRouter
                      - DigitalOcean
                      - Ollama
                      - Anthropic
                      - Gemini
                      - Static
                      type: string
                    maxItems: 16
                    type: array
                  refuseShadow:
                    default: false
                    description: Never copy this Agent's requests to a model that is being rolled out.
                    type: boolean
                type: object
              safety:
                description: Checks on each request, beside the built-in rules.
                nullable: true
                properties:
                  moderationRef:
                    description: >-
                      A ModelRoute that judges whether each request is safe. While it is unavailable,
                      requests are refused.
                    nullable: true
                    properties:
                      name:
                        description: The object's name.
                        maxLength: 253
                        minLength: 1
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  scope:
                    description: >-
                      What the Agent is willing to help with, in plain words. Its model refuses other
                      requests.
                    maxLength: 4096
                    minLength: 1
                    nullable: true
                    type: string
                type: object
              timeout:
                default: 2m
                description: >-
                  The longest that one turn may work. Time spent waiting for approval doesn't
                  count.
                maxLength: 40
                pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                type: string
              toolProtocol:
                default: Auto
                description: |-
                  How the model calls tools: `Native` tool calling, a `Text` protocol for models without it, or `Auto`, which
                  turns to text when the backend refuses native calls.
                enum:
                - Auto
                - Native
                - Text
                type: string
              tools:
                description: The tools that the model may call. It can call no others.
                items:
                  description: One tool. Set exactly one of the fields that give its kind.
                  properties:
                    a2a:
                      description: Asks an outside agent that speaks A2A.
                      nullable: true
                      properties:
                        headersFrom:
                          description: Headers whose values are in Secrets.
                          items:
                            description: A named value that is read from a Secret.
                            properties:
                              name:
                                description: The name of the header or environment variable.
                                maxLength: 128
                                minLength: 1
                                type: string
                              secretKeyRef:
                                description: Where its value is.
                                properties:
                                  key:
                                    description: The key within the Secret.
                                    maxLength: 253
                                    minLength: 1
                                    pattern: ^[-._a-zA-Z0-9]+$
                                    type: string
                                  name:
                                    description: The Secret's name.
                                    maxLength: 253
                                    minLength: 1
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                            required:
                            - name
                            - secretKeyRef
                            type: object
                          maxItems: 8
                          type: array
                        idempotent:
                          description: >-
                            Says that asking twice does no harm, so the agent may be asked again after a
                            crash.
                          type: boolean
                        url:
                          description: The agent's address, below which its card is, or the address of the card.
                          maxLength: 2048
                          minLength: 1
                          type: string
                      required:
                      - url
                      type: object
                    agent:
                      description: Asks another Agent in this namespace.
                      nullable: true
                      properties:
                        maxDepth:
                          default: 3
                          description: >-
                            The call is refused when it would make a chain of more than this many calls
                            from Agent to Agent.
                          format: uint32
                          maximum: 5.0
                          minimum: 1.0
                          type: integer
                        name:
                          description: The Agent to ask.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                    approval:
                      description: |-
                        Makes calls wait for a person. Web search, page fetch, HTTP methods other than GET, MCP tools, A2A agents and
                        the sandbox wait even without it, unless it says `required: false`.
                      nullable: true
                      properties:
                        by:
                          default: Approvers
                          description: "Who decides: `Approvers`, who hold the RBAC verb `approve` on this object, or the `Requester`, in the thread."
                          enum:
                          - Approvers
                          - Requester
                          type: string
                        forbidSelfApproval:
                          default: false
                          description: Don't count the approval of the person who asked.
                          type: boolean
                        notify:
                          description: A webhook to call when a request starts to wait for approvers.
                          nullable: true
                          properties:
                            signingKeyRef:
                              description: The Secret key that holds the key with which each call is signed.
                              properties:
                                key:
                                  description: The key within the Secret.
                                  maxLength: 253
                                  minLength: 1
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: The Secret's name.
                                  maxLength: 253
                                  minLength: 1
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            urlRef:
                              description: The Secret key that holds the webhook's URL.
                              properties:
                                key:
                                  description: The key within the Secret.
                                  maxLength: 253
                                  minLength: 1
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: The Secret's name.
                                  maxLength: 253
                                  minLength: 1
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                          required:
                          - signingKeyRef
                          - urlRef
                          type: object
                        quorum:
                          default: 1
                          description: How many different people must approve. One rejection is enough to reject.
                          format: uint8
                          maximum: 5.0
                          minimum: 1.0
                          type: integer
                        required:
                          default: true
                          description: Set to false to let the action happen without approval.
                          type: boolean
                        timeout:
                          default: 24h
                          description: How long a request waits. One that nobody decides in time is rejected.
                          maxLength: 40
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                          type: string
                        tools:
                          description: For an MCP server, the tools that need approval. The default is all of them.
                          items:
                            maxLength: 128
                            minLength: 1
                            type: string
                          maxItems: 64
                          type: array
                      type: object
                      x-kubernetes-validations:
                      - message: "by: Requester allows neither a quorum above 1 nor forbidSelfApproval"
                        rule: self.by != 'Requester' || (self.quorum == 1 && !self.forbidSelfApproval)
                      - message: "notify tells approvers, so it can't be used with by: Requester"
                        rule: self.by != 'Requester' || !has(self.notify)
                      - fieldPath: .timeout
                        message: must be between 1s and 720h
                        rule: >-
                          duration(self.timeout) >= duration('1s') && duration(self.timeout) <=
                          duration('720h')
                    calculator:
                      description: Does exact arithmetic.
                      nullable: true
                      type: object
                    description:
                      description: Tells the model what the tool is for.
                      maxLength: 1024
                      nullable: true
                      type: string
                    documentSearch:
                      description: Searches the Agent's own knowledge.
                      nullable: true
                      properties:
                        limit:
                          default: 5
                          description: How many passages one search returns.
                          format: uint32
                          maximum: 20.0
                          minimum: 1.0
                          type: integer
                      type: object
                    http:
                      description: Sends an HTTP request made from a template.
                      nullable: true
                      properties:
                        body:
                          description: >-
                            The body, with placeholders in its strings. A string that is one placeholder
                            takes the argument's type.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        bodyFormat:
                          default: JSON
                          description: How the body is encoded.
                          enum:
                          - JSON
                          - Form
                          type: string
                        headers:
                          additionalProperties:
                            maxLength: 2048
                            type: string
                          description: Headers, with the same placeholders.
                          maxProperties: 32
                          type: object
                        headersFrom:
                          description: Headers whose values are in Secrets.
                          items:
                            description: A named value that is read from a Secret.
                            properties:
                              name:
                                description: The name of the header or environment variable.
                                maxLength: 128
                                minLength: 1
                                type: string
                              secretKeyRef:
                                description: Where its value is.
                                properties:
                                  key:
                                    description: The key within the Secret.
                                    maxLength: 253
                                    minLength: 1
                                    pattern: ^[-._a-zA-Z0-9]+$
                                    type: string
                                  name:
                                    description: The Secret's name.
                                    maxLength: 253
                                    minLength: 1
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                            required:
                            - name
                            - secretKeyRef
                            type: object
                          maxItems: 8
                          type: array
                        idempotent:
                          description: >-
                            Says that sending the request twice does no harm, so it may be repeated after a
                            crash. A GET always may.
                          type: boolean
                        method:
                          default: GET
                          description: Any method but GET waits for approval by default.
                          enum:
                          - GET
                          - POST
                          - PUT
                          - PATCH
                          - DELETE
                          type: string
                        parameters:
                          description: "The JSON Schema of the arguments that the model gives: an object with `properties` and `required`."
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        query:
                          additionalProperties:
                            maxLength: 2048
                            type: string
                          description: Query parameters. One that uses an argument which the model left out isn't sent.
                          maxProperties: 32
                          type: object
                        url:
                          description: |-
                            The address. Its path and query may use `${args.NAME}` and `${user.name}`, `${user.email}` or
                            `${user.groups}`; its host may not.
                          maxLength: 2048
                          type: string
                      required:
                      - url
                      type: object
                    mcp:
                      description: Calls tools of an MCP server.
                      nullable: true
                      properties:
                        allow:
                          description: The server's tools that the model may call.
                          items:
                            maxLength: 128
                            minLength: 1
                            type: string
                          maxItems: 64
                          minItems: 1
                          type: array
                        bind:
                          additionalProperties:
                            maxLength: 2048
                            type: string
                          description: |-
                            Arguments that are set from the user, such as `${user.email}`, on every allowed tool that takes them. The
                            model can't see or change them.
                          maxProperties: 16
                          type: object
                        command:
                          description: A program and its arguments, to speak to over stdio. Local mode only.
                          items:
                            maxLength: 1024
                            type: string
                          maxItems: 32
                          minItems: 1
                          type: array
                        env:
                          additionalProperties:
                            type: string
                          description: The program's environment, besides PATH, HOME and a few others like them.
                          maxProperties: 32
                          type: object
                        envFrom:
                          description: Environment variables whose values are in Secrets.
                          items:
                            description: A named value that is read from a Secret.
                            properties:
                              name:
                                description: The name of the header or environment variable.
                                maxLength: 128
                                minLength: 1
                                type: string
                              secretKeyRef:
                                description: Where its value is.
                                properties:
                                  key:
                                    description: The key within the Secret.
                                    maxLength: 253
                                    minLength: 1
                                    pattern: ^[-._a-zA-Z0-9]+$
                                    type: string
                                  name:
                                    description: The Secret's name.
                                    maxLength: 253
                                    minLength: 1
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                            required:
                            - name
                            - secretKeyRef
                            type: object
                          maxItems: 8
                          type: array
                        headers:
                          additionalProperties:
                            maxLength: 2048
                            type: string
                          description: Headers, which may use `${user.name}`, `${user.email}` and `${user.groups}`.
                          maxProperties: 32
                          type: object
                        headersFrom:
                          description: Headers whose values are in Secrets.
                          items:
                            description: A named value that is read from a Secret.
                            properties:
                              name:
                                description: The name of the header or environment variable.
                                maxLength: 128
                                minLength: 1
                                type: string
                              secretKeyRef:
                                description: Where its value is.
                                properties:
                                  key:
                                    description: The key within the Secret.
                                    maxLength: 253
                                    minLength: 1
                                    pattern: ^[-._a-zA-Z0-9]+$
                                    type: string
                                  name:
                                    description: The Secret's name.
                                    maxLength: 253
                                    minLength: 1
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                            required:
                            - name
                            - secretKeyRef
                            type: object
                          maxItems: 8
                          type: array
                        idempotent:
                          description: >-
                            The allowed tools that do no harm when called twice, so may be repeated after a
                            crash.
                          items:
                            maxLength: 128
                            minLength: 1
                            type: string
                          maxItems: 64
                          type: array
                        url:
                          description: The server's streamable HTTP endpoint.
                          maxLength: 2048
                          nullable: true
                          type: string
                      required:
                      - allow
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of url and command
                        rule: has(self.url) != has(self.command)
                      - message: headers and headersFrom go with url
                        rule: has(self.url) || !(has(self.headers) || has(self.headersFrom))
                      - message: env and envFrom go with command
                        rule: has(self.command) || !(has(self.env) || has(self.envFrom))
                    name:
                      description: >-
                        The name that the model calls it by. The tools of an MCP server keep their own
                        names.
                      maxLength: 48
                      minLength: 1
                      pattern: ^[A-Za-z][A-Za-z0-9_-]*$
                      type: string
                    sandbox:
                      description: >-
                        Runs shell commands and Python, and writes and deletes files, in a sealed Job.
                        Files last as long as the thread.
                      nullable: true
                      properties:
                        env:
                          additionalProperties:
                            type: string
                          description: >-
                            Environment variables, beside the image's own. The code that runs can read
                            them, so put no secret here.
                          maxProperties: 64
                          type: object
                        image:
                          description: >-
                            The container image. It needs nothing of Bridle's, and runs as a user other
                            than root.
                          maxLength: 512
                          minLength: 1
                          pattern: ^[A-Za-z0-9][A-Za-z0-9._:/@-]*$
                          type: string
                        imagePullSecret:
                          description: "The Secret with which the image is pulled. It must be labelled `bridle.dev/usable: \"true\"`."
                          nullable: true
                          properties:
                            name:
                              description: The object's name.
                              maxLength: 253
                              minLength: 1
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - name
                          type: object
                        limits:
                          description: >-
                            What one run may use. A run that needs more memory, processes, disk or output
                            ends with that reason.
                          properties:
                            cpu:
                              description: Cores, such as 2 or `500m`. The default is 2.
                              nullable: true
                              x-kubernetes-int-or-string: true
                            disk:
                              description: The work tree, HOME and `/tmp` together. The default is 2Gi.
                              maxLength: 20
                              nullable: true
                              pattern: ^([0-9]{1,15}|[0-9]{1,6}(\.[0-9]{1,3})?(Ki|Mi|Gi|k|M|G))$
                              type: string
                            memory:
                              description: The default is 2Gi.
                              maxLength: 20
                              nullable: true
                              pattern: ^([0-9]{1,15}|[0-9]{1,6}(\.[0-9]{1,3})?(Ki|Mi|Gi|k|M|G))$
                              type: string
                            output:
                              description: What one command may print. The default is 16Mi.
                              maxLength: 20
                              nullable: true
                              pattern: ^([0-9]{1,15}|[0-9]{1,6}(\.[0-9]{1,3})?(Ki|Mi|Gi|k|M|G))$
                              type: string
                            processes:
                              description: Processes and threads at one time. The default is 512.
                              format: uint32
                              maximum: 32768.0
                              minimum: 1.0
                              nullable: true
                              type: integer
                          type: object
                        network:
                          default: None
                          description: |-
                            `None` allows Unix sockets only. `Loopback` allows local ports too, and needs a cluster that enforces
                            NetworkPolicy.
                          enum:
                          - None
                          - Loopback
                          type: string
                        runtimeClassName:
                          description: A RuntimeClass, such as gVisor's or Kata's.
                          maxLength: 253
                          minLength: 1
                          nullable: true
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                        timeout:
                          description: >-
                            How long the commands of one run may take together, up to 6h. The default is
                            10m.
                          maxLength: 40
                          nullable: true
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                          type: string
                        workdir:
                          description: |-
                            Where commands run. A relative path is a folder of the work tree. An absolute one is where the tree is mounted,
                            which by default is `/sandbox/work`.
                          maxLength: 1024
                          minLength: 1
                          nullable: true
                          type: string
                      required:
                      - image
                      type: object
                    table:
                      description: Looks up rows in a CSV or JSON table.
                      nullable: true
                      properties:
                        bind:
                          additionalProperties:
                            maxLength: 2048
                            type: string
                          description: |-
                            Shows a user only the rows where each of these columns is exactly the given value, such as `${user.email}`.
                            The model doesn't see these columns.
                          maxProperties: 8
                          type: object
                        configMap:
                          description: The ConfigMap that holds the file.
                          properties:
                            name:
                              description: The object's name.
                              maxLength: 253
                              minLength: 1
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - name
                          type: object
                        dateOrder:
                          description: >-
                            The order of day and month. Needed only when the file doesn't show which month
                            01/02/2024 is in.
                          enum:
                          - DayFirst
                          - MonthFirst
                          - null
                          nullable: true
                          type: string
                        decimalMark:
                          description: >-
                            The decimal mark of the numbers. Needed only when the file doesn't show whether
                            1.234 is a thousand or one.
                          enum:
                          - Point
                          - Comma
                          - null
                          nullable: true
                          type: string
                        headerLine:
                          description: >-
                            The line of a CSV file that names the columns, from 1. By default it is found,
                            below any title.
                          format: uint32
                          maximum: 1000.0
                          minimum: 1.0
                          nullable: true
                          type: integer
                        key:
                          description: The file's key in the ConfigMap.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                      - configMap
                      - key
                      type: object
                    timeout:
                      description: How long one call may take, up to 10m. The default is 30s.
                      maxLength: 40
                      nullable: true
                      pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                      type: string
                    webFetch:
                      description: Reads a web page that the model chooses.
                      nullable: true
                      properties:
                        allow:
                          description: |-
                            Limits the tool to pages at or under these URLs, which may be private. Without it, any public address may be
                            fetched.
                          items:
                            maxLength: 2048
                            type: string
                          maxItems: 32
                          type: array
                      type: object
                    webSearch:
                      description: Searches the web.
                      nullable: true
                      properties:
                        apiKeySecretRef:
                          description: >-
                            The API key. SearXNG needs none; one given is sent as a bearer token, for a
                            proxy in front of it.
                          nullable: true
                          properties:
                            key:
                              description: The key within the Secret.
                              maxLength: 253
                              minLength: 1
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: The Secret's name.
                              maxLength: 253
                              minLength: 1
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        limit:
                          default: 5
                          description: How many results one search returns.
                          format: uint32
                          maximum: 20.0
                          minimum: 1.0
                          type: integer
                        provider:
                          description: The search service.
                          enum:
                          - SearXNG
                          - Tavily
                          - Brave
                          type: string
                        url:
                          description: >-
                            The service's base address. For Tavily and Brave the default is their public
                            API.
                          maxLength: 2048
                          nullable: true
                          type: string
                      required:
                      - provider
                      type: object
                      x-kubernetes-validations:
                      - message: SearXNG needs url
                        rule: self.provider != 'SearXNG' || has(self.url)
                      - message: Tavily and Brave need apiKeySecretRef
                        rule: self.provider == 'SearXNG' || has(self.apiKeySecretRef)
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: >-
                      set exactly one of documentSearch, calculator, table, webSearch, webFetch,
                      http, mcp, agent, a2a and sandbox
                    rule: "[has(self.documentSearch), has(self.calculator), has(self.table), has(self.webSearch), has(self.webFetch), has(self.http), has(self.mcp), has(self.agent), has(self.a2a), has(self.sandbox)].exists_one(given, given)"
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            type: object
            x-kubernetes-validations:
            - fieldPath: .knowledge
              message: an Agent needs knowledge to quote from, or a modelRef
              rule: has(self.modelRef) || (has(self.knowledge) && size(self.knowledge) > 0)
            - fieldPath: .tools
              message: "only a model can call tools: set modelRef"
              rule: has(self.modelRef) || !has(self.tools) || size(self.tools) == 0
            - fieldPath: .safety.scope
              message: "only a model can judge scope: set modelRef"
              rule: has(self.modelRef) || !has(self.safety) || !has(self.safety.scope)
            - fieldPath: .tools
              message: documentSearch needs knowledge to search
              rule: >-
                (has(self.knowledge) && size(self.knowledge) > 0) || !has(self.tools) ||
                self.tools.all(t, !has(t.documentSearch))
            - fieldPath: .release.judgeRef
              message: "the reader only quotes, so there are no claims to judge: set modelRef"
              rule: has(self.modelRef) || !has(self.release) || !has(self.release.judgeRef)
            - fieldPath: .timeout
              message: must be between 1s and 1h
              rule: >-
                duration(self.timeout) >= duration('1s') && duration(self.timeout) <=
                duration('1h')
          status:
            description: What the operator last saw. People write only `decisions`.
            nullable: true
            properties:
              approvals:
                description: The oldest pending requests for approval, and the latest settled ones.
                items:
                  description: A request for approval, and what became of it.
                  properties:
                    by:
                      description: Who decides.
                      enum:
                      - Approvers
                      - Requester
                      type: string
                    command:
                      description: The command that approves a pending request.
                      nullable: true
                      type: string
                    decidedBy:
                      description: "The decisions that were counted: who, when and why."
                      items:
                        description: A decision as Bridle recorded it.
                        properties:
                          at:
                            description: When the decision was counted.
                            format: date-time
                            type: string
                          reason:
                            description: The reason that they gave.
                            nullable: true
                            type: string
                          user:
                            description: The username of the person who decided.
                            type: string
                          verdict:
                            description: "`Approve` or `Reject`."
                            enum:
                            - Approve
                            - Reject
                            type: string
                        required:
                        - at
                        - user
                        - verdict
                        type: object
                      type: array
                    digest:
                      description: The SHA-256 of exactly what would happen.
                      type: string
                    expiresAt:
                      description: When the request is rejected if it is still pending.
                      format: date-time
                      type: string
                    forbidSelfApproval:
                      description: Whether the approval of `requestedBy` is left uncounted.
                      type: boolean
                    id:
                      description: >-
                        The key to decide under in `status.decisions`. It changes if the action or the
                        admission policy does.
                      maxLength: 64
                      type: string
                    quorum:
                      description: How many people must approve.
                      format: uint8
                      maximum: 255.0
                      minimum: 0.0
                      type: integer
                    requestedAt:
                      description: When the request was made.
                      format: date-time
                      type: string
                    requestedBy:
                      description: Whose message or edit led to the request.
                      nullable: true
                      type: string
                    state:
                      description: "`Pending`, then `Approved`, `Rejected`, `Expired` or `Cancelled`."
                      enum:
                      - Pending
                      - Approved
                      - Rejected
                      - Expired
                      - Cancelled
                      type: string
                    summary:
                      description: What would happen. `bridle approvals` shows it in full.
                      type: string
                  required:
                  - by
                  - digest
                  - expiresAt
                  - id
                  - quorum
                  - requestedAt
                  - state
                  - summary
                  type: object
                maxItems: 32
                type: array
              calibratedFor:
                description: >-
                  The models that the calibration was made for. The Agent stays on one of them,
                  whatever its routes roll out.
                items:
                  description: The models of one route that an Agent's calibration was made for.
                  properties:
                    models:
                      description: A digest of each model, as in the route's `status.rollout.candidate`.
                      items:
                        type: string
                      maxItems: 8
                      type: array
                    route:
                      description: The ModelRoute's name.
                      type: string
                  required:
                  - models
                  - route
                  type: object
                maxItems: 2
                type: array
              conditions:
                description: |-
                  `Ready`, `Reconciling` and `Stalled`; `ApprovalsBlocked` while requests can't be decided; and the release
                  gate's `Calibrated`, `Drifted`, `UnknownLanguage` and `VerifierUnavailable`.
                items:
                  description: >-
                    Condition contains details for one aspect of the current state of this API
                    Resource.
                  properties:
                    lastTransitionTime:
                      description: >-
                        lastTransitionTime is the last time the condition transitioned from one status
                        to another. This should be when the underlying condition changed.  If that is not
                        known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: >-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              decisions:
                additionalProperties:
                  additionalProperties:
                    description: One person's decision.
                    properties:
                      reason:
                        description: Why. The agent sees the reason for a rejection.
                        maxLength: 256
                        nullable: true
                        type: string
                      verdict:
                        description: "`Approve` or `Reject`."
                        enum:
                        - Approve
                        - Reject
                        type: string
                    required:
                    - verdict
                    type: object
                  type: object
                description: "Where people decide: request id, then their own username, then `verdict` and `reason`."
                maxProperties: 32
                type: object
              evaluation:
                description: How the latest revision stands against `spec.evaluation`.
                nullable: true
                properties:
                  canary:
                    description: Its canary, once that has begun.
                    nullable: true
                    properties:
                      analysis:
                        description: The latest comparison with the serving revision, or the one that decided.
                        nullable: true
                        properties:
                          agreement:
                            description: >-
                              How far shadow replies agreed with the stable ones, from 0 to 1. It decides
                              nothing.
                            format: double
                            nullable: true
                            type: number
                          candidateRequests:
                            description: The candidate's requests in this step.
                            format: uint64
                            minimum: 0.0
                            type: integer
                          namespaces:
                            description: The namespaces that look worst, and then the busiest.
                            items:
                              properties:
                                candidateRequests:
                                  description: The candidate's requests from it in this step.
                                  format: uint64
                                  minimum: 0.0
                                  type: integer
                                name:
                                  description: The namespace.
                                  type: string
                                signals:
                                  description: The signals that were measured in it.
                                  items:
                                    properties:
                                      candidate:
                                        description: The candidate's figure.
                                        format: double
                                        nullable: true
                                        type: number
                                      high:
                                        description: The candidate is at most this much worse. Absent while there is no such bound.
                                        format: double
                                        nullable: true
                                        type: number
                                      low:
                                        description: The candidate is at least this much worse, in the unit of the tolerance.
                                        format: double
                                        nullable: true
                                        type: number
                                      samples:
                                        description: How many of the candidate's requests it rests on.
                                        format: uint64
                                        minimum: 0.0
                                        type: integer
                                      signal:
                                        description: What is compared.
                                        enum:
                                        - Errors
                                        - Latency
                                        - Cost
                                        - Safety
                                        - Quality
                                        type: string
                                      stable:
                                        description: The stable model's figure. Latency is in seconds.
                                        format: double
                                        nullable: true
                                        type: number
                                      tolerance:
                                        description: "How much worse it may be: a ratio for latency and cost, and a difference for the others."
                                        format: double
                                        type: number
                                      verdict:
                                        description: >-
                                          What the evidence shows so far. `Suspect` looks beyond tolerance and blocks
                                          promotion, but is not proven.
                                        enum:
                                        - Unmeasured
                                        - Within
                                        - Inconclusive
                                        - Suspect
                                        - Beyond
                                        type: string
                                    required:
                                    - samples
                                    - signal
                                    - tolerance
                                    - verdict
                                    type: object
                                  maxItems: 5
                                  type: array
                              required:
                              - candidateRequests
                              - name
                              - signals
                              type: object
                            maxItems: 8
                            type: array
                          signals:
                            description: Each signal, over all namespaces.
                            items:
                              properties:
                                candidate:
                                  description: The candidate's figure.
                                  format: double
                                  nullable: true
                                  type: number
                                high:
                                  description: The candidate is at most this much worse. Absent while there is no such bound.
                                  format: double
                                  nullable: true
                                  type: number
                                low:
                                  description: The candidate is at least this much worse, in the unit of the tolerance.
                                  format: double
                                  nullable: true
                                  type: number
                                samples:
                                  description: How many of the candidate's requests it rests on.
                                  format: uint64
                                  minimum: 0.0
                                  type: integer
                                signal:
                                  description: What is compared.
                                  enum:
                                  - Errors
                                  - Latency
                                  - Cost
                                  - Safety
                                  - Quality
                                  type: string
                                stable:
                                  description: The stable model's figure. Latency is in seconds.
                                  format: double
                                  nullable: true
                                  type: number
                                tolerance:
                                  description: "How much worse it may be: a ratio for latency and cost, and a difference for the others."
                                  format: double
                                  type: number
                                verdict:
                                  description: >-
                                    What the evidence shows so far. `Suspect` looks beyond tolerance and blocks
                                    promotion, but is not proven.
                                  enum:
                                  - Unmeasured
                                  - Within
                                  - Inconclusive
                                  - Suspect
                                  - Beyond
                                  type: string
                              required:
                              - samples
                              - signal
                              - tolerance
                              - verdict
                              type: object
                            maxItems: 5
                            type: array
                          stableRequests:
                            description: The stable model's requests in this step.
                            format: uint64
                            minimum: 0.0
                            type: integer
                        required:
                        - candidateRequests
                        - signals
                        - stableRequests
                        type: object
                      startedAt:
                        description: The turns from this time on are compared.
                        format: date-time
                        type: string
                    required:
                    - startedAt
                    type: object
                  message:
                    description: Why, with the figures.
                    maxLength: 512
                    type: string
                  phase:
                    description: Where it stands. A revision that already serves goes on serving in any phase.
                    enum:
                    - Evaluating
                    - Canary
                    - Passed
                    - Failed
                    - RolledBack
                    type: string
                  revision:
                    description: The ControllerRevision that is evaluated.
                    type: string
                  suite:
                    description: How its suite stands.
                    nullable: true
                    properties:
                      done:
                        default: 0
                        description: How many trials have ended.
                        format: uint32
                        minimum: 0.0
                        type: integer
                      failedCases:
                        description: The first cases that failed.
                        items:
                          type: string
                        maxItems: 5
                        type: array
                      id:
                        description: >-
                          The evaluation's id. The runtime that ran it has the report at
                          `/v1/evaluations/ID/report`.
                        nullable: true
                        type: string
                      message:
                        description: Why, with the figures.
                        maxLength: 400
                        type: string
                      minScore:
                        description: The score that passes.
                        format: double
                        nullable: true
                        type: number
                      score:
                        description: The candidate's score, from 0 to 1.
                        format: double
                        nullable: true
                        type: number
                      stableScore:
                        description: >-
                          The stable model's score, which is measured when an Agent's suite fails on a
                          route's candidate.
                        format: double
                        nullable: true
                        type: number
                      subject:
                        description: "In a rollout, whose suite it is: `route`, or an Agent as `namespace/name`."
                        type: string
                      total:
                        default: 0
                        description: How many trials there are.
                        format: uint32
                        minimum: 0.0
                        type: integer
                      verdict:
                        description: "`Blocked` means that the suite can't give a verdict now. Only `Passed` and `Skipped` let a candidate on."
                        enum:
                        - Passed
                        - Skipped
                        - Pending
                        - Blocked
                        - Failed
                        type: string
                    required:
                    - message
                    - verdict
                    type: object
                required:
                - message
                - phase
                - revision
                type: object
              handledCommands:
                additionalProperties:
                  properties:
                    refusal:
                      description: Why the command changed nothing. Absent when it was carried out.
                      maxLength: 512
                      nullable: true
                      type: string
                    token:
                      description: The annotation's value.
                      maxLength: 512
                      type: string
                  required:
                  - token
                  type: object
                description: The last token of each command annotation that was handled, by command.
                type: object
              host:
                description: The `chat.host` that this Agent holds and is served at.
                nullable: true
                type: string
              id:
                description: >-
                  The key of this Agent's threads and traces in the database, as in the
                  annotation `bridle.dev/id`.
                nullable: true
                type: string
              knowledge:
                description: What the serving revision has indexed.
                nullable: true
                properties:
                  chunks:
                    description: How many passages they were cut into.
                    format: uint32
                    minimum: 0.0
                    type: integer
                  documents:
                    description: How many documents are indexed.
                    format: uint32
                    minimum: 0.0
                    type: integer
                  embedder:
                    description: The model whose embeddings are in the index.
                    nullable: true
                    type: string
                  skipped:
                    description: The first files that could not be read, each with the reason.
                    items:
                      type: string
                    type: array
                  sources:
                    description: How each source stands.
                    items:
                      properties:
                        commit:
                          description: The commit that a git source was last read at.
                          nullable: true
                          type: string
                        documents:
                          description: How many of its documents are indexed.
                          format: uint32
                          minimum: 0.0
                          type: integer
                        error:
                          description: >-
                            Why the source could not be brought up to date. Its last good documents are
                            still searched.
                          nullable: true
                          type: string
                        name:
                          description: The source's name.
                          type: string
                        skipped:
                          description: How many of its files could not be read.
                          format: uint32
                          minimum: 0.0
                          type: integer
                      required:
                      - documents
                      - name
                      type: object
                    type: array
                required:
                - chunks
                - documents
                type: object
              latestRevision:
                description: The ControllerRevision of the newest spec that passed the operator's checks.
                nullable: true
                type: string
              observedGeneration:
                description: The generation of the spec that this status describes.
                format: int64
                nullable: true
                type: integer
              pendingApprovals:
                description: How many requests are pending, including those that `approvals` has no room for.
                format: uint32
                minimum: 0.0
                nullable: true
                type: integer
              runtime:
                description: The name of the Service and StatefulSet that serve this Agent.
                nullable: true
                type: string
              servingRevision:
                description: >-
                  The ControllerRevision that answers callers. It follows `latestRevision` once
                  that is proven to work.
                nullable: true
                type: string
              url:
                description: The Agent's address within the cluster. Add `/invoke`, `/stream` or `/search`.
                nullable: true
                type: string
            type: object
        required:
        - spec
        title: Agent
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
# Generated from the types in crds/ by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: callertickets.bridle.dev
spec:
  group: bridle.dev
  names:
    kind: CallerTicket
    plural: callertickets
    singular: callerticket
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.username
      name: User
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          A five-minute proof of identity that the bridle command creates to call a
          namespace's runtime.
        properties:
          spec:
            description: The identity that the ticket stands for. It must be its creator's own.
            properties:
              extra:
                additionalProperties:
                  items:
                    type: string
                  type: array
                description: What else the creator's login says about them, which some authorizers need.
                type: object
              groups:
                default: []
                description: The creator's groups.
                items:
                  maxLength: 1024
                  type: string
                maxItems: 1024
                type: array
              username:
                description: The creator's username.
                maxLength: 1024
                minLength: 1
                type: string
            required:
            - username
            type: object
        required:
        - spec
        title: CallerTicket
        type: object
    served: true
    storage: true
---
# Generated from the types in crds/ by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: codingtasks.bridle.dev
spec:
  group: bridle.dev
  names:
    categories:
    - bridle
    kind: CodingTask
    plural: codingtasks
    shortNames:
    - bct
    singular: codingtask
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.patch.files
      name: Files
      type: integer
    - jsonPath: .status.repairs
      name: Repairs
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.attempt
      name: Attempt
      priority: 1
      type: integer
    - jsonPath: .spec.repository.url
      name: Repository
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          An issue on a repository, ending in a patch that is proven in a sandbox and
          released on approval.
        properties:
          spec:
            description: >-
              The repository, what to change in it, and how a change is proven. It can't be
              changed.
            properties:
              approval:
                default:
                  forbidSelfApproval: false
                  quorum: 1
                  timeout: 24h
                description: Who has to agree before the patch can be downloaded.
                properties:
                  forbidSelfApproval:
                    default: false
                    description: Don't count the approval of `requestedBy`.
                    type: boolean
                  notify:
                    description: A webhook to call when the request starts to wait.
                    nullable: true
                    properties:
                      signingKeyRef:
                        description: The Secret key that holds the key with which each call is signed.
                        properties:
                          key:
                            description: The key within the Secret.
                            maxLength: 253
                            minLength: 1
                            pattern: ^[-._a-zA-Z0-9]+$
                            type: string
                          name:
                            description: The Secret's name.
                            maxLength: 253
                            minLength: 1
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                        required:
                        - key
                        - name
                        type: object
                      urlRef:
                        description: The Secret key that holds the webhook's URL.
                        properties:
                          key:
                            description: The key within the Secret.
                            maxLength: 253
                            minLength: 1
                            pattern: ^[-._a-zA-Z0-9]+$
                            type: string
                          name:
                            description: The Secret's name.
                            maxLength: 253
                            minLength: 1
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                        required:
                        - key
                        - name
                        type: object
                    required:
                    - signingKeyRef
                    - urlRef
                    type: object
                  quorum:
                    default: 1
                    description: How many different people must approve. One rejection is enough to reject.
                    format: uint8
                    maximum: 5.0
                    minimum: 1.0
                    type: integer
                  timeout:
                    default: 24h
                    description: How long the request waits. If nobody decides in time, the task fails.
                    maxLength: 40
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                    type: string
                type: object
                x-kubernetes-validations:
                - fieldPath: .timeout
                  message: must be between 1s and 720h
                  rule: >-
                    duration(self.timeout) >= duration('1s') && duration(self.timeout) <=
                    duration('720h')
              contextTokens:
                default: 6000
                description: The most tokens of the repository's code that a role is given to start with.
                format: uint32
                maximum: 200000.0
                minimum: 256.0
                type: integer
              issue:
                description: >-
                  What is wrong or wanted, as in a bug report. Names, paths and stack traces help
                  to find the code.
                maxLength: 65536
                minLength: 1
                type: string
              maxAttempts:
                default: 3
                description: >-
                  The most workers. One that is lost is replaced by another, which goes on from
                  the last checkpoint.
                format: uint32
                maximum: 10.0
                minimum: 1.0
                type: integer
              maxRepairs:
                default: 2
                description: How many times a patch that fails a gate goes back to the model.
                format: uint32
                maximum: 10.0
                minimum: 0.0
                type: integer
              maxSteps:
                default: 30
                description: The most rounds of tool calls that a role gets each time it works.
                format: uint32
                maximum: 500.0
                minimum: 1.0
                type: integer
              maxTokens:
                default: 1000000
                description: The most tokens that all roles together may use, prompts included.
                format: uint32
                maximum: 100000000.0
                minimum: 1.0
                type: integer
              modelRef:
                description: The ModelRoute that writes the patch. Set this or `patch`.
                nullable: true
                properties:
                  name:
                    description: The object's name.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
              patch:
                description: >-
                  A unified diff that was made elsewhere. It goes through the same gates, with no
                  model.
                maxLength: 524288
                minLength: 1
                nullable: true
                type: string
              repository:
                description: The git repository. Bridle only reads it.
                properties:
                  ref:
                    description: >-
                      A branch, a tag or a full commit id. The default is the repository's default
                      branch.
                    maxLength: 256
                    minLength: 1
                    nullable: true
                    type: string
                  secretRef:
                    description: |-
                      A Secret labelled `bridle.dev/usable: "true"`. For HTTPS it has `username` and `password`, or `bearerToken`, and
                      perhaps `ca.crt`. For SSH it has `identity` and `known_hosts`.
                    nullable: true
                    properties:
                      name:
                        description: The object's name.
                        maxLength: 253
                        minLength: 1
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  url:
                    description: >-
                      Such as `https://host/org/repo.git`, `ssh://git@host/org/repo.git` or
                      `git@host:org/repo.git`.
                    maxLength: 2048
                    minLength: 1
                    type: string
                required:
                - url
                type: object
              requestedBy:
                description: >-
                  The username of whoever asked for the task, checked at admission.
                  `forbidSelfApproval` needs it.
                maxLength: 512
                minLength: 1
                nullable: true
                type: string
              roles:
                description: Other models for some of the roles.
                nullable: true
                properties:
                  analyst:
                    description: Reads the issue and the code, and plans the change.
                    nullable: true
                    properties:
                      modelRef:
                        description: The ModelRoute for this role, in place of `spec.modelRef`.
                        properties:
                          name:
                            description: The object's name.
                            maxLength: 253
                            minLength: 1
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                    required:
                    - modelRef
                    type: object
                  implementer:
                    description: Edits the code.
                    nullable: true
                    properties:
                      modelRef:
                        description: The ModelRoute for this role, in place of `spec.modelRef`.
                        properties:
                          name:
                            description: The object's name.
                            maxLength: 253
                            minLength: 1
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                    required:
                    - modelRef
                    type: object
                  reviewer:
                    description: Judges the patch, and sees nothing of the others' conversations.
                    nullable: true
                    properties:
                      modelRef:
                        description: The ModelRoute for this role, in place of `spec.modelRef`.
                        properties:
                          name:
                            description: The object's name.
                            maxLength: 253
                            minLength: 1
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                    required:
                    - modelRef
                    type: object
                  testAuthor:
                    description: Writes tests, and can edit nothing else.
                    nullable: true
                    properties:
                      modelRef:
                        description: The ModelRoute for this role, in place of `spec.modelRef`.
                        properties:
                          name:
                            description: The object's name.
                            maxLength: 253
                            minLength: 1
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                    required:
                    - modelRef
                    type: object
                type: object
              sandbox:
                description: Where and how the repository's tests run.
                properties:
                  coverage:
                    description: Requires the tests to run the changed lines.
                    nullable: true
                    properties:
                      minPercent:
                        default: 80
                        description: The share of the changed lines, in percent, that the tests must run.
                        format: uint32
                        maximum: 100.0
                        minimum: 0.0
                        type: integer
                      report:
                        description: The coverage report that `test` writes, from `workdir`.
                        maxLength: 512
                        minLength: 1
                        type: string
                    required:
                    - report
                    type: object
                  env:
                    additionalProperties:
                      type: string
                    description: >-
                      Environment variables, beside the image's own. The code that runs can read
                      them, so put no secret here.
                    maxProperties: 64
                    type: object
                  image:
                    description: >-
                      The container image. It needs nothing of Bridle's, and runs as a user other
                      than root.
                    maxLength: 512
                    minLength: 1
                    pattern: ^[A-Za-z0-9][A-Za-z0-9._:/@-]*$
                    type: string
                  imagePullSecret:
                    description: "The Secret with which the image is pulled. It must be labelled `bridle.dev/usable: \"true\"`."
                    nullable: true
                    properties:
                      name:
                        description: The object's name.
                        maxLength: 253
                        minLength: 1
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  limits:
                    description: >-
                      What one run may use. A run that needs more memory, processes, disk or output
                      ends with that reason.
                    properties:
                      cpu:
                        description: Cores, such as 2 or `500m`. The default is 2.
                        nullable: true
                        x-kubernetes-int-or-string: true
                      disk:
                        description: The work tree, HOME and `/tmp` together. The default is 2Gi.
                        maxLength: 20
                        nullable: true
                        pattern: ^([0-9]{1,15}|[0-9]{1,6}(\.[0-9]{1,3})?(Ki|Mi|Gi|k|M|G))$
                        type: string
                      memory:
                        description: The default is 2Gi.
                        maxLength: 20
                        nullable: true
                        pattern: ^([0-9]{1,15}|[0-9]{1,6}(\.[0-9]{1,3})?(Ki|Mi|Gi|k|M|G))$
                        type: string
                      output:
                        description: What one command may print. The default is 16Mi.
                        maxLength: 20
                        nullable: true
                        pattern: ^([0-9]{1,15}|[0-9]{1,6}(\.[0-9]{1,3})?(Ki|Mi|Gi|k|M|G))$
                        type: string
                      processes:
                        description: Processes and threads at one time. The default is 512.
                        format: uint32
                        maximum: 32768.0
                        minimum: 1.0
                        nullable: true
                        type: integer
                    type: object
                  lint:
                    description: A linter's command. A patch may add nothing to what it finds on the base commit.
                    items:
                      maxLength: 8192
                      type: string
                    maxItems: 128
                    type: array
                  network:
                    default: None
                    description: |-
                      `None` allows Unix sockets only. `Loopback` allows local ports too, and needs a cluster that enforces
                      NetworkPolicy.
                    enum:
                    - None
                    - Loopback
                    type: string
                  runtimeClassName:
                    description: A RuntimeClass, such as gVisor's or Kata's.
                    maxLength: 253
                    minLength: 1
                    nullable: true
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  setup:
                    description: >-
                      Installs dependencies. It runs once, on the base commit, in a Job of its own
                      that may reach package registries.
                    nullable: true
                    properties:
                      env:
                        additionalProperties:
                          type: string
                        description: Variables for this command alone, beside `sandbox.env`.
                        maxProperties: 64
                        type: object
                      envFrom:
                        description: >-
                          Variables for this command alone whose values are in Secrets, such as a
                          registry's token.
                        items:
                          properties:
                            name:
                              description: The variable's name.
                              maxLength: 128
                              minLength: 1
                              pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                              type: string
                            secretKeyRef:
                              description: "The Secret key that holds its value. The Secret must be labelled `bridle.dev/usable: \"true\"`."
                              properties:
                                key:
                                  description: The key within the Secret.
                                  maxLength: 253
                                  minLength: 1
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: The Secret's name.
                                  maxLength: 253
                                  minLength: 1
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                          required:
                          - name
                          - secretKeyRef
                          type: object
                        maxItems: 16
                        type: array
                      run:
                        description: >-
                          The command and its arguments. What it leaves in the work tree and in HOME is
                          carried into each sealed run.
                        items:
                          maxLength: 8192
                          type: string
                        maxItems: 128
                        minItems: 1
                        type: array
                      timeout:
                        description: The longest that it may take. The default is `sandbox.timeout`.
                        maxLength: 40
                        nullable: true
                        pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                        type: string
                    required:
                    - run
                    type: object
                  test:
                    description: The command that runs the tests, and its arguments. No shell reads it.
                    items:
                      maxLength: 8192
                      type: string
                    maxItems: 128
                    minItems: 1
                    type: array
                  testReport:
                    description: >-
                      The JUnit XML file that `test` writes, from `workdir`. With it, results are
                      compared test by test.
                    maxLength: 512
                    minLength: 1
                    nullable: true
                    type: string
                  timeout:
                    description: >-
                      How long the commands of one run may take together, up to 6h. The default is
                      10m.
                    maxLength: 40
                    nullable: true
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                    type: string
                  workdir:
                    description: |-
                      Where commands run. A relative path is a folder of the work tree. An absolute one is where the tree is mounted,
                      which by default is `/sandbox/work`.
                    maxLength: 1024
                    minLength: 1
                    nullable: true
                    type: string
                required:
                - image
                - test
                type: object
              scope:
                default:
                  maxFiles: 20
                description: What a patch may touch.
                properties:
                  exclude:
                    description: Globs of files that may not change, even though `paths` has them.
                    items:
                      maxLength: 256
                      minLength: 1
                      type: string
                    maxItems: 64
                    type: array
                  maxFiles:
                    default: 20
                    description: The most files that may change.
                    format: uint32
                    maximum: 1000.0
                    minimum: 1.0
                    type: integer
                  paths:
                    description: |-
                      Globs, from the repository's root, of the files that may change. The default is all files. CI and credential
                      files never may.
                    items:
                      maxLength: 256
                      minLength: 1
                      type: string
                    maxItems: 64
                    type: array
                type: object
              timeout:
                default: 1h
                description: >-
                  The longest that the work may take, from 1s to 24h. The waits for a worker and
                  for approval don't count.
                maxLength: 40
                pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                type: string
            required:
            - repository
            - sandbox
            type: object
            x-kubernetes-validations:
            - message: "a task's spec is immutable: create another task"
              rule: self == oldSelf
            - message: set exactly one of modelRef and patch
              rule: has(self.modelRef) != has(self.patch)
            - fieldPath: .issue
              message: a model needs an issue to work on
              rule: "!has(self.modelRef) || has(self.issue)"
            - fieldPath: .roles
              message: a patch is verified with no model
              rule: "!has(self.patch) || !has(self.roles)"
            - fieldPath: .timeout
              message: must be between 1s and 24h
              rule: >-
                duration(self.timeout) >= duration('1s') && duration(self.timeout) <=
                duration('24h')
            - fieldPath: .requestedBy
              message: approval.forbidSelfApproval needs it
              rule: "!self.approval.forbidSelfApproval || has(self.requestedBy)"
          status:
            description: >-
              A summary of the task, whose full record is its dossier. People write only
              `decisions`.
            nullable: true
            properties:
              approvals:
                description: The pending request for approval, and the latest settled ones.
                items:
                  description: A request for approval, and what became of it.
                  properties:
                    by:
                      description: Who decides.
                      enum:
                      - Approvers
                      - Requester
                      type: string
                    command:
                      description: The command that approves a pending request.
                      nullable: true
                      type: string
                    decidedBy:
                      description: "The decisions that were counted: who, when and why."
                      items:
                        description: A decision as Bridle recorded it.
                        properties:
                          at:
                            description: When the decision was counted.
                            format: date-time
                            type: string
                          reason:
                            description: The reason that they gave.
                            nullable: true
                            type: string
                          user:
                            description: The username of the person who decided.
                            type: string
                          verdict:
                            description: "`Approve` or `Reject`."
                            enum:
                            - Approve
                            - Reject
                            type: string
                        required:
                        - at
                        - user
                        - verdict
                        type: object
                      type: array
                    digest:
                      description: The SHA-256 of exactly what would happen.
                      type: string
                    expiresAt:
                      description: When the request is rejected if it is still pending.
                      format: date-time
                      type: string
                    forbidSelfApproval:
                      description: Whether the approval of `requestedBy` is left uncounted.
                      type: boolean
                    id:
                      description: >-
                        The key to decide under in `status.decisions`. It changes if the action or the
                        admission policy does.
                      maxLength: 64
                      type: string
                    quorum:
                      description: How many people must approve.
                      format: uint8
                      maximum: 255.0
                      minimum: 0.0
                      type: integer
                    requestedAt:
                      description: When the request was made.
                      format: date-time
                      type: string
                    requestedBy:
                      description: Whose message or edit led to the request.
                      nullable: true
                      type: string
                    state:
                      description: "`Pending`, then `Approved`, `Rejected`, `Expired` or `Cancelled`."
                      enum:
                      - Pending
                      - Approved
                      - Rejected
                      - Expired
                      - Cancelled
                      type: string
                    summary:
                      description: What would happen. `bridle approvals` shows it in full.
                      type: string
                  required:
                  - by
                  - digest
                  - expiresAt
                  - id
                  - quorum
                  - requestedAt
                  - state
                  - summary
                  type: object
                maxItems: 32
                type: array
              attempt:
                description: >-
                  The number of the current worker. It rises when one is lost and when the task
                  is retried.
                format: uint32
                minimum: 0.0
                nullable: true
                type: integer
              commit:
                description: The commit that the task is pinned to, and that the patch applies to.
                nullable: true
                type: string
              conditions:
                description: |-
                  `Ready` once the patch is approved, `Stalled` once the task has failed, was cancelled or can't start, and
                  `Reconciling` until then; and `ApprovalsBlocked` while the request can't be decided.
                items:
                  description: >-
                    Condition contains details for one aspect of the current state of this API
                    Resource.
                  properties:
                    lastTransitionTime:
                      description: >-
                        lastTransitionTime is the last time the condition transitioned from one status
                        to another. This should be when the underlying condition changed.  If that is not
                        known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: >-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              decisions:
                additionalProperties:
                  additionalProperties:
                    description: One person's decision.
                    properties:
                      reason:
                        description: Why. The agent sees the reason for a rejection.
                        maxLength: 256
                        nullable: true
                        type: string
                      verdict:
                        description: "`Approve` or `Reject`."
                        enum:
                        - Approve
                        - Reject
                        type: string
                    required:
                    - verdict
                    type: object
                  type: object
                description: "Where people decide: request id, then their own username, then `verdict` and `reason`."
                maxProperties: 32
                type: object
              dossierDigest:
                description: The SHA-256 of the dossier's JSON, once the work has ended.
                nullable: true
                type: string
              finishedAt:
                description: When the task ended.
                format: date-time
                nullable: true
                type: string
              gates:
                description: What each gate made of the latest patch.
                items:
                  properties:
                    message:
                      description: What it found, in a line.
                      type: string
                    name:
                      description: The gate's name.
                      type: string
                    verdict:
                      description: "`Passed`; `Warned`, which passes with something to look at; `Failed`; or `Skipped`."
                      enum:
                      - Passed
                      - Warned
                      - Failed
                      - Skipped
                      type: string
                  required:
                  - name
                  - verdict
                  type: object
                maxItems: 16
                type: array
              handledCommands:
                additionalProperties:
                  properties:
                    token:
                      description: The annotation's value.
                      type: string
                  required:
                  - token
                  type: object
                description: The last token that was handled for each of the commands `cancel` and `retry`.
                maxProperties: 2
                type: object
              id:
                description: >-
                  The key of the task's record, as in the annotation `bridle.dev/id`. It is set
                  once there is a record.
                nullable: true
                type: string
              observedGeneration:
                description: The generation of the spec that this status describes.
                format: int64
                nullable: true
                type: integer
              patch:
                description: The patch, once it has passed every gate.
                nullable: true
                properties:
                  added:
                    description: How many lines it adds.
                    format: uint32
                    minimum: 0.0
                    type: integer
                  digest:
                    description: The SHA-256 of the diff.
                    type: string
                  files:
                    description: How many files it changes.
                    format: uint32
                    minimum: 0.0
                    type: integer
                  removed:
                    description: How many lines it removes.
                    format: uint32
                    minimum: 0.0
                    type: integer
                required:
                - added
                - digest
                - files
                - removed
                type: object
              pendingApprovals:
                description: How many requests are pending.
                format: uint32
                minimum: 0.0
                nullable: true
                type: integer
              phase:
                description: "`Pending` before there is a record, `Queued` until a worker is at work, and `Waiting` for approval."
                enum:
                - Pending
                - Queued
                - Running
                - Waiting
                - Succeeded
                - Failed
                - Cancelled
                - null
                nullable: true
                type: string
              repairs:
                description: How many times the patch went back to the model.
                format: uint32
                minimum: 0.0
                nullable: true
                type: integer
              stage:
                description: What the worker is doing, or did last.
                nullable: true
                type: string
              startedAt:
                description: When the first worker began.
                format: date-time
                nullable: true
                type: string
              tokens:
                description: The tokens used so far.
                format: int64
                nullable: true
                type: integer
            type: object
        required:
        - spec
        title: CodingTask
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
# Generated from the types in crds/ by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: modelroutes.bridle.dev
spec:
  group: bridle.dev
  names:
    categories:
    - bridle
    kind: ModelRoute
    plural: modelroutes
    shortNames:
    - bmr
    singular: modelroute
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.primary.provider
      name: Provider
      type: string
    - jsonPath: .spec.primary.model
      name: Model
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.rollout.phase
      name: Rollout
      type: string
    - jsonPath: .spec.tier
      name: Tier
      priority: 1
      type: integer
    - jsonPath: .status.servingRevision
      name: Serving
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A model name that callers use, its backends, and how a change is rolled out.
        properties:
          spec:
            description: A model name that callers use, its backends, and how a change is rolled out.
            properties:
              allowedNamespaces:
                description: "The namespaces that may spend on this route: names, prefixes such as `team-*`, or `*` for all."
                items:
                  maxLength: 63
                  minLength: 1
                  pattern: ^(\*|[a-z0-9][-a-z0-9]*\*?)$
                  type: string
                maxItems: 256
                minItems: 1
                type: array
              budget:
                description: How much each namespace may spend. Without it, there is no limit.
                nullable: true
                properties:
                  perNamespacePerDay:
                    description: >-
                      What one namespace may spend in a UTC day, in the currency of the backends'
                      prices.
                    format: double
                    maximum: 1000000.0
                    minimum: 0.0
                    type: number
                required:
                - perNamespacePerDay
                type: object
              cache:
                description: Answers a repeated request from memory. Without it, nothing is cached.
                nullable: true
                properties:
                  semantic:
                    description: >-
                      Also answers a chat request whose last message means the same as an earlier
                      one's, if all else is equal.
                    nullable: true
                    properties:
                      routeRef:
                        description: >-
                          The ModelRoute that embeds the messages. It must allow the caller's namespace,
                          which pays for the call.
                        properties:
                          name:
                            description: The object's name.
                            maxLength: 253
                            minLength: 1
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                      threshold:
                        default: 0.95
                        description: The cosine similarity from which two messages count as the same.
                        format: double
                        maximum: 1.0
                        minimum: 0.5
                        type: number
                    required:
                    - routeRef
                    type: object
                  ttl:
                    description: How long an answer is kept, at most 168h. Namespaces never share an entry.
                    maxLength: 40
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                    type: string
                required:
                - ttl
                type: object
              circuitBreaker:
                description: >-
                  When a failing backend is left alone. Without it, 5 failures in a row give it
                  30s of rest.
                nullable: true
                properties:
                  cooldown:
                    default: 30s
                    description: How long it then rests, before one call tests it.
                    maxLength: 40
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                    type: string
                  failures:
                    default: 5
                    description: How many failures in a row stop calls to a backend.
                    format: uint32
                    maximum: 1000.0
                    minimum: 1.0
                    type: integer
                type: object
              fallbacks:
                description: >-
                  Backends to try, in order, when the primary fails. Embeddings go only to those
                  with the primary's model.
                items:
                  description: A model at a provider.
                  properties:
                    apiKeyRef:
                      description: The Secret, in Bridle's install namespace, that holds the provider's key.
                      nullable: true
                      properties:
                        key:
                          description: The key within the Secret.
                          maxLength: 253
                          minLength: 1
                          pattern: ^[-._a-zA-Z0-9]+$
                          type: string
                        name:
                          description: The Secret's name.
                          maxLength: 253
                          minLength: 1
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                      required:
                      - key
                      - name
                      type: object
                    apiVersion:
                      description: "Azure only: a dated API version such as `2024-10-21`. Without it, Azure's undated v1 API is used."
                      maxLength: 32
                      nullable: true
                      pattern: ^[0-9]{4}-[0-9]{2}-[0-9]{2}(-preview)?$
                      type: string
                    baseURL:
                      description: |-
                        Where the API is, such as `https://llm.example.com/v1`. Defaults to the provider's own address.
                        Azure has no default: give the resource's endpoint.
                      maxLength: 2048
                      nullable: true
                      pattern: ^https?://[^\s/?#@]+(/[^\s?#]*)?$
                      type: string
                    contextWindow:
                      description: >-
                        How many tokens the model takes, prompt and reply together. Agents cut their
                        threads to fit.
                      format: uint32
                      maximum: 100000000.0
                      minimum: 1.0
                      nullable: true
                      type: integer
                    lineage:
                      description: >-
                        How a fine-tuned model was made. `status.lineage` shows it, and a change to it
                        alone starts no rollout.
                      nullable: true
                      properties:
                        adapterDigest:
                          description: The adapter's digest, as `sha256:HEX`.
                          maxLength: 71
                          pattern: ^sha256:[0-9a-f]{64}$
                          type: string
                        baseModel:
                          description: The model that training started from.
                          maxLength: 256
                          minLength: 1
                          type: string
                        dataDigest:
                          description: The training data's digest, as `sha256:HEX`.
                          maxLength: 71
                          pattern: ^sha256:[0-9a-f]{64}$
                          type: string
                        holdoutDigest:
                          description: The holdout's digest, as `sha256:HEX`.
                          maxLength: 71
                          nullable: true
                          pattern: ^sha256:[0-9a-f]{64}$
                          type: string
                        holdoutMetric:
                          description: What `holdoutScore` measures, such as `loss`.
                          maxLength: 64
                          minLength: 1
                          nullable: true
                          type: string
                        holdoutScore:
                          description: The adapted model's score on the holdout.
                          format: double
                          nullable: true
                          type: number
                        settings:
                          description: "The recipe's settings: strings, numbers, booleans and lists of those, in at most 2 KiB."
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                      - adapterDigest
                      - baseModel
                      - dataDigest
                      type: object
                    maxOutputTokens:
                      description: >-
                        The longest reply, in tokens. It is sent when the caller sets no limit or a
                        higher one.
                      format: uint32
                      maximum: 100000000.0
                      minimum: 1.0
                      nullable: true
                      type: integer
                    model:
                      description: >-
                        The provider's name for the model; on Azure, the deployment's name. Optional
                        only for `Static`.
                      maxLength: 256
                      minLength: 1
                      pattern: ^[!-~]+$
                      type: string
                    price:
                      description: What tokens cost. Without it, calls cost nothing and no budget limits them.
                      nullable: true
                      properties:
                        inputPerMillion:
                          description: The price of a million prompt tokens.
                          format: double
                          maximum: 1000000.0
                          minimum: 0.0
                          type: number
                        outputPerMillion:
                          default: 0.0
                          description: >-
                            The price of a million reply tokens, reasoning included. Leave it out for
                            embedding models.
                          format: double
                          maximum: 1000000.0
                          minimum: 0.0
                          type: number
                      required:
                      - inputPerMillion
                      type: object
                    provider:
                      description: >-
                        Whose API the backend speaks. `OpenAI` with a `baseURL` reaches any compatible
                        server.
                      enum:
                      - OpenAI
                      - AzureOpenAI
                      - AzureAIFoundry
                      - Groq
                      - Mistral
                      - NvidiaNIM
                      - OpenRouter
                      - DigitalOcean
                      - Ollama
                      - Anthropic
                      - Gemini
                      - Static
                      type: string
                    reply:
                      description: "`Static` only: the text that answers every chat request."
                      maxLength: 4096
                      minLength: 1
                      nullable: true
                      type: string
                  required:
                  - provider
                  type: object
                  x-kubernetes-validations:
                  - message: model is required unless the provider is Static
                    rule: self.provider == 'Static' || has(self.model)
                  - message: reply is required with provider Static, and allowed only there
                    rule: (self.provider == 'Static') == has(self.reply)
                  - message: provider Static takes no baseURL, apiKeyRef or maxOutputTokens
                    rule: >-
                      self.provider != 'Static' || !(has(self.baseURL) || has(self.apiKeyRef) ||
                      has(self.maxOutputTokens))
                  - message: baseURL is required with providers AzureOpenAI and AzureAIFoundry
                    rule: has(self.baseURL) || !(self.provider in ['AzureOpenAI', 'AzureAIFoundry'])
                  - message: apiVersion is allowed only with providers AzureOpenAI and AzureAIFoundry
                    rule: "!has(self.apiVersion) || self.provider in ['AzureOpenAI', 'AzureAIFoundry']"
                maxItems: 8
                type: array
              firstTokenTimeout:
                description: |-
                  The longest wait for the first content of a streamed reply, after which the next backend is tried. Defaults to
                  `timeout`.
                maxLength: 40
                nullable: true
                pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                type: string
              logPrompts:
                description: Writes the first 16 KiB of each request's body to the gateway's log.
                type: boolean
              primary:
                description: The backend that answers. A change to it walks the steps of `rollout`.
                properties:
                  apiKeyRef:
                    description: The Secret, in Bridle's install namespace, that holds the provider's key.
                    nullable: true
                    properties:
                      key:
                        description: The key within the Secret.
                        maxLength: 253
                        minLength: 1
                        pattern: ^[-._a-zA-Z0-9]+$
                        type: string
                      name:
                        description: The Secret's name.
                        maxLength: 253
                        minLength: 1
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                    required:
                    - key
                    - name
                    type: object
                  apiVersion:
                    description: "Azure only: a dated API version such as `2024-10-21`. Without it, Azure's undated v1 API is used."
                    maxLength: 32
                    nullable: true
                    pattern: ^[0-9]{4}-[0-9]{2}-[0-9]{2}(-preview)?$
                    type: string
                  baseURL:
                    description: |-
                      Where the API is, such as `https://llm.example.com/v1`. Defaults to the provider's own address.
                      Azure has no default: give the resource's endpoint.
                    maxLength: 2048
                    nullable: true
                    pattern: ^https?://[^\s/?#@]+(/[^\s?#]*)?$
                    type: string
                  contextWindow:
                    description: >-
                      How many tokens the model takes, prompt and reply together. Agents cut their
                      threads to fit.
                    format: uint32
                    maximum: 100000000.0
                    minimum: 1.0
                    nullable: true
                    type: integer
                  lineage:
                    description: >-
                      How a fine-tuned model was made. `status.lineage` shows it, and a change to it
                      alone starts no rollout.
                    nullable: true
                    properties:
                      adapterDigest:
                        description: The adapter's digest, as `sha256:HEX`.
                        maxLength: 71
                        pattern: ^sha256:[0-9a-f]{64}$
                        type: string
                      baseModel:
                        description: The model that training started from.
                        maxLength: 256
                        minLength: 1
                        type: string
                      dataDigest:
                        description: The training data's digest, as `sha256:HEX`.
                        maxLength: 71
                        pattern: ^sha256:[0-9a-f]{64}$
                        type: string
                      holdoutDigest:
                        description: The holdout's digest, as `sha256:HEX`.
                        maxLength: 71
                        nullable: true
                        pattern: ^sha256:[0-9a-f]{64}$
                        type: string
                      holdoutMetric:
                        description: What `holdoutScore` measures, such as `loss`.
                        maxLength: 64
                        minLength: 1
                        nullable: true
                        type: string
                      holdoutScore:
                        description: The adapted model's score on the holdout.
                        format: double
                        nullable: true
                        type: number
                      settings:
                        description: "The recipe's settings: strings, numbers, booleans and lists of those, in at most 2 KiB."
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    required:
                    - adapterDigest
                    - baseModel
                    - dataDigest
                    type: object
                  maxOutputTokens:
                    description: >-
                      The longest reply, in tokens. It is sent when the caller sets no limit or a
                      higher one.
                    format: uint32
                    maximum: 100000000.0
                    minimum: 1.0
                    nullable: true
                    type: integer
                  model:
                    description: >-
                      The provider's name for the model; on Azure, the deployment's name. Optional
                      only for `Static`.
                    maxLength: 256
                    minLength: 1
                    pattern: ^[!-~]+$
                    type: string
                  price:
                    description: What tokens cost. Without it, calls cost nothing and no budget limits them.
                    nullable: true
                    properties:
                      inputPerMillion:
                        description: The price of a million prompt tokens.
                        format: double
                        maximum: 1000000.0
                        minimum: 0.0
                        type: number
                      outputPerMillion:
                        default: 0.0
                        description: >-
                          The price of a million reply tokens, reasoning included. Leave it out for
                          embedding models.
                        format: double
                        maximum: 1000000.0
                        minimum: 0.0
                        type: number
                    required:
                    - inputPerMillion
                    type: object
                  provider:
                    description: >-
                      Whose API the backend speaks. `OpenAI` with a `baseURL` reaches any compatible
                      server.
                    enum:
                    - OpenAI
                    - AzureOpenAI
                    - AzureAIFoundry
                    - Groq
                    - Mistral
                    - NvidiaNIM
                    - OpenRouter
                    - DigitalOcean
                    - Ollama
                    - Anthropic
                    - Gemini
                    - Static
                    type: string
                  reply:
                    description: "`Static` only: the text that answers every chat request."
                    maxLength: 4096
                    minLength: 1
                    nullable: true
                    type: string
                required:
                - provider
                type: object
                x-kubernetes-validations:
                - message: model is required unless the provider is Static
                  rule: self.provider == 'Static' || has(self.model)
                - message: reply is required with provider Static, and allowed only there
                  rule: (self.provider == 'Static') == has(self.reply)
                - message: provider Static takes no baseURL, apiKeyRef or maxOutputTokens
                  rule: >-
                    self.provider != 'Static' || !(has(self.baseURL) || has(self.apiKeyRef) ||
                    has(self.maxOutputTokens))
                - message: baseURL is required with providers AzureOpenAI and AzureAIFoundry
                  rule: has(self.baseURL) || !(self.provider in ['AzureOpenAI', 'AzureAIFoundry'])
                - message: apiVersion is allowed only with providers AzureOpenAI and AzureAIFoundry
                  rule: "!has(self.apiVersion) || self.provider in ['AzureOpenAI', 'AzureAIFoundry']"
              rateLimit:
                description: How often each namespace may call. Without it, there is no limit.
                nullable: true
                properties:
                  requestsPerMinute:
                    description: How many requests one namespace may make in a minute, cached answers included.
                    format: uint32
                    maximum: 100000000.0
                    minimum: 1.0
                    type: integer
                required:
                - requestsPerMinute
                type: object
              retries:
                description: How a failed call is repeated. Without it, the backends are tried once more.
                nullable: true
                properties:
                  attempts:
                    default: 1
                    description: |-
                      How many more times the backends are tried after all have failed. A backend that timed out or refused the
                      request is not tried again.
                    format: uint32
                    maximum: 5.0
                    minimum: 0.0
                    type: integer
                  backoff:
                    default: 200ms
                    description: >-
                      The longest wait before the first retry. The wait is random, and its limit
                      doubles with each retry.
                    maxLength: 40
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                    type: string
                type: object
              rollout:
                description: >-
                  How a change to `primary` earns its traffic. Without it, a change serves at
                  once.
                nullable: true
                properties:
                  bake:
                    description: >-
                      For how long after promotion a missed objective brings the previous model back.
                      Defaults to 10m.
                    maxLength: 40
                    nullable: true
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                    type: string
                  inconclusiveAfter:
                    description: >-
                      When a step that has reached no decision is reported as `Inconclusive`. It goes
                      on measuring. Defaults to 5m.
                    maxLength: 40
                    nullable: true
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                    type: string
                  objectives:
                    description: Absolute limits, watched during the rollout and after it.
                    nullable: true
                    properties:
                      costPerRequest:
                        description: The highest mean cost of a request, in the currency of `price`.
                        format: double
                        maximum: 1000000.0
                        minimum: 0.0
                        nullable: true
                        type: number
                      errorRate:
                        description: The highest share of calls to the primary that may fail.
                        format: double
                        maximum: 1.0
                        minimum: 0.0
                        nullable: true
                        type: number
                      p95Latency:
                        description: The highest p95 latency.
                        maxLength: 40
                        nullable: true
                        pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: set at least one of errorRate, p95Latency and costPerRequest
                      rule: has(self.errorRate) || has(self.p95Latency) || has(self.costPerRequest)
                  steps:
                    description: The steps, in order. The candidate is promoted after the last one.
                    items:
                      description: One step. Set exactly one field.
                      properties:
                        approval:
                          description: Keep the traffic as it is until people approve, and go on measuring.
                          nullable: true
                          properties:
                            by:
                              default: Approvers
                              description: "Who decides: `Approvers`, who hold the RBAC verb `approve` on this object, or the `Requester`, in the thread."
                              enum:
                              - Approvers
                              - Requester
                              type: string
                            forbidSelfApproval:
                              default: false
                              description: Don't count the approval of the person who asked.
                              type: boolean
                            notify:
                              description: A webhook to call when a request starts to wait for approvers.
                              nullable: true
                              properties:
                                signingKeyRef:
                                  description: The Secret key that holds the key with which each call is signed.
                                  properties:
                                    key:
                                      description: The key within the Secret.
                                      maxLength: 253
                                      minLength: 1
                                      pattern: ^[-._a-zA-Z0-9]+$
                                      type: string
                                    name:
                                      description: The Secret's name.
                                      maxLength: 253
                                      minLength: 1
                                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                      type: string
                                  required:
                                  - key
                                  - name
                                  type: object
                                urlRef:
                                  description: The Secret key that holds the webhook's URL.
                                  properties:
                                    key:
                                      description: The key within the Secret.
                                      maxLength: 253
                                      minLength: 1
                                      pattern: ^[-._a-zA-Z0-9]+$
                                      type: string
                                    name:
                                      description: The Secret's name.
                                      maxLength: 253
                                      minLength: 1
                                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                      type: string
                                  required:
                                  - key
                                  - name
                                  type: object
                              required:
                              - signingKeyRef
                              - urlRef
                              type: object
                            quorum:
                              default: 1
                              description: How many different people must approve. One rejection is enough to reject.
                              format: uint8
                              maximum: 5.0
                              minimum: 1.0
                              type: integer
                            required:
                              default: true
                              description: Set to false to let the action happen without approval.
                              type: boolean
                            timeout:
                              default: 24h
                              description: How long a request waits. One that nobody decides in time is rejected.
                              maxLength: 40
                              pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                              type: string
                            tools:
                              description: For an MCP server, the tools that need approval. The default is all of them.
                              items:
                                maxLength: 128
                                minLength: 1
                                type: string
                              maxItems: 64
                              type: array
                          type: object
                          x-kubernetes-validations:
                          - message: "by: Requester allows neither a quorum above 1 nor forbidSelfApproval"
                            rule: self.by != 'Requester' || (self.quorum == 1 && !self.forbidSelfApproval)
                          - message: "notify tells approvers, so it can't be used with by: Requester"
                            rule: self.by != 'Requester' || !has(self.notify)
                          - fieldPath: .timeout
                            message: must be between 1s and 720h
                            rule: >-
                              duration(self.timeout) >= duration('1s') && duration(self.timeout) <=
                              duration('720h')
                        canary:
                          description: Let the candidate answer a share of the requests.
                          nullable: true
                          properties:
                            minSamples:
                              default: 100
                              description: The fewest requests that the candidate must get in this step.
                              format: uint64
                              maximum: 100000000.0
                              minimum: 1.0
                              type: integer
                            namespaces:
                              description: Only requests from these namespaces take part. Defaults to all.
                              items:
                                maxLength: 63
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                type: string
                              maxItems: 64
                              type: array
                            weight:
                              description: The percentage of threads that the candidate answers.
                              format: uint32
                              maximum: 100.0
                              minimum: 1.0
                              type: integer
                          required:
                          - weight
                          type: object
                        evaluation:
                          description: >-
                            Run suites against the candidate. No caller's request goes to it, and `promote`
                            does not skip this.
                          nullable: true
                          properties:
                            agents:
                              default: true
                              description: >-
                                Whether to run the suite of each Agent that uses the route, in its own
                                namespace and at its cost.
                              type: boolean
                            exceptNamespaces:
                              description: The namespaces whose Agents' suites are not run.
                              items:
                                maxLength: 63
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                type: string
                              maxItems: 64
                              type: array
                            minScore:
                              description: >-
                                The score that passes that suite, from 0 to 1. Defaults to the suite's
                                `minScore`, or else 1.
                              format: double
                              maximum: 1.0
                              minimum: 0.0
                              nullable: true
                              type: number
                            suiteRef:
                              description: A suite for the model alone, in a ConfigMap of Bridle's install namespace.
                              nullable: true
                              properties:
                                key:
                                  description: The key that holds the suite. Defaults to the only one, or else `suite.yaml`.
                                  maxLength: 253
                                  minLength: 1
                                  nullable: true
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: The ConfigMap's name.
                                  maxLength: 253
                                  minLength: 1
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - name
                              type: object
                          type: object
                          x-kubernetes-validations:
                          - fieldPath: .suiteRef
                            message: "with agents: false, there is nothing to run without a suiteRef"
                            rule: self.agents || has(self.suiteRef)
                          - fieldPath: .minScore
                            message: "applies only to suiteRef: each Agent sets its own"
                            rule: has(self.suiteRef) || !has(self.minScore)
                          - fieldPath: .exceptNamespaces
                            message: applies only to the suites of Agents
                            rule: self.agents || !has(self.exceptNamespaces)
                        pause:
                          description: Keep the traffic as it is for a while, and go on measuring.
                          nullable: true
                          properties:
                            duration:
                              description: How long to wait.
                              maxLength: 40
                              pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                              type: string
                          required:
                          - duration
                          type: object
                        shadow:
                          description: Copy requests to the candidate. Callers never see its replies.
                          nullable: true
                          properties:
                            maxConcurrent:
                              default: 16
                              description: >-
                                The most copies in flight on each gateway replica. Past it, requests are not
                                copied.
                              format: uint32
                              maximum: 1024.0
                              minimum: 1.0
                              type: integer
                            maxSpendPerDay:
                              default: 10.0
                              description: >-
                                The most that copies may cost in a day, in the currency of `price`. No
                                namespace is charged for them.
                              format: double
                              maximum: 1000000.0
                              minimum: 0.0
                              type: number
                            minSamples:
                              default: 100
                              description: The fewest requests that the candidate must get in this step.
                              format: uint64
                              maximum: 100000000.0
                              minimum: 1.0
                              type: integer
                            namespaces:
                              description: Only requests from these namespaces take part. Defaults to all.
                              items:
                                maxLength: 63
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                type: string
                              maxItems: 64
                              type: array
                            percent:
                              default: 100
                              description: The share of requests to copy.
                              format: uint32
                              maximum: 100.0
                              minimum: 1.0
                              type: integer
                          type: object
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of evaluation, shadow, canary, pause and approval
                        rule: "[has(self.evaluation), has(self.shadow), has(self.canary), has(self.pause), has(self.approval)].exists_one(x, x)"
                      - message: a rollout's approval takes only quorum, timeout and notify
                        rule: "!has(self.approval) || (self.approval.required && self.approval.by == 'Approvers' && !has(self.approval.tools) && !self.approval.forbidSelfApproval)"
                    maxItems: 16
                    type: array
                  tolerate:
                    default:
                      costRatio: 1.25
                      errorRateIncrease: 0.02
                      latencyRatio: 1.25
                      qualityDrop: 0.03
                      safetyViolationIncrease: 0.01
                    description: How much worse than the stable model the candidate may be.
                    properties:
                      costRatio:
                        default: 1.25
                        description: >-
                          The highest ratio of the candidate's mean cost per request to the stable
                          model's.
                        format: double
                        maximum: 1000.0
                        minimum: 0.01
                        type: number
                      errorRateIncrease:
                        default: 0.02
                        description: "How much the share of failed calls may rise: 0.02 allows 1% to become 3%."
                        format: double
                        maximum: 1.0
                        minimum: 0.0
                        type: number
                      latencyRatio:
                        default: 1.25
                        description: The highest ratio of the candidate's p95 latency to the stable model's.
                        format: double
                        maximum: 1000.0
                        minimum: 0.01
                        type: number
                      qualityDrop:
                        default: 0.03
                        description: How much the mean feedback score, from 0 to 1, may fall.
                        format: double
                        maximum: 1.0
                        minimum: 0.0
                        type: number
                      safetyViolationIncrease:
                        default: 0.01
                        description: How much the reported safety violations per request may rise.
                        format: double
                        maximum: 1.0
                        minimum: 0.0
                        type: number
                    type: object
                type: object
                x-kubernetes-validations:
                - message: bake needs objectives to watch
                  rule: "!has(self.bake) || has(self.objectives)"
                - fieldPath: .steps
                  message: >-
                    an evaluation step must come before every canary step, as users meet the
                    candidate there
                  rule: "!has(self.steps) || [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15].all(i, i >= size(self.steps) || !has(self.steps[i].evaluation) || [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15].all(j, j >= i || !has(self.steps[j].canary)))"
              tier:
                description: |-
                  How capable the model is, from 1 up. A chat request for the model `tier:N` goes to the lowest tier from N up,
                  and within a tier to the cheapest route.
                format: uint32
                maximum: 9.0
                minimum: 1.0
                nullable: true
                type: integer
              timeout:
                description: >-
                  The longest that one call to a backend may take, to the end of its reply.
                  Defaults to 2m.
                maxLength: 40
                nullable: true
                pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                type: string
            required:
            - allowedNamespaces
            - primary
            type: object
          status:
            description: What the operator last saw. People write only `decisions`.
            nullable: true
            properties:
              approvals:
                description: The pending request for approval, and the latest settled ones.
                items:
                  description: A request for approval, and what became of it.
                  properties:
                    by:
                      description: Who decides.
                      enum:
                      - Approvers
                      - Requester
                      type: string
                    command:
                      description: The command that approves a pending request.
                      nullable: true
                      type: string
                    decidedBy:
                      description: "The decisions that were counted: who, when and why."
                      items:
                        description: A decision as Bridle recorded it.
                        properties:
                          at:
                            description: When the decision was counted.
                            format: date-time
                            type: string
                          reason:
                            description: The reason that they gave.
                            nullable: true
                            type: string
                          user:
                            description: The username of the person who decided.
                            type: string
                          verdict:
                            description: "`Approve` or `Reject`."
                            enum:
                            - Approve
                            - Reject
                            type: string
                        required:
                        - at
                        - user
                        - verdict
                        type: object
                      type: array
                    digest:
                      description: The SHA-256 of exactly what would happen.
                      type: string
                    expiresAt:
                      description: When the request is rejected if it is still pending.
                      format: date-time
                      type: string
                    forbidSelfApproval:
                      description: Whether the approval of `requestedBy` is left uncounted.
                      type: boolean
                    id:
                      description: >-
                        The key to decide under in `status.decisions`. It changes if the action or the
                        admission policy does.
                      maxLength: 64
                      type: string
                    quorum:
                      description: How many people must approve.
                      format: uint8
                      maximum: 255.0
                      minimum: 0.0
                      type: integer
                    requestedAt:
                      description: When the request was made.
                      format: date-time
                      type: string
                    requestedBy:
                      description: Whose message or edit led to the request.
                      nullable: true
                      type: string
                    state:
                      description: "`Pending`, then `Approved`, `Rejected`, `Expired` or `Cancelled`."
                      enum:
                      - Pending
                      - Approved
                      - Rejected
                      - Expired
                      - Cancelled
                      type: string
                    summary:
                      description: What would happen. `bridle approvals` shows it in full.
                      type: string
                  required:
                  - by
                  - digest
                  - expiresAt
                  - id
                  - quorum
                  - requestedAt
                  - state
                  - summary
                  type: object
                maxItems: 32
                type: array
              backends:
                description: The health of each backend, over all gateway replicas.
                items:
                  properties:
                    health:
                      description: "`Degraded` means that only some gateway replicas can use it."
                      enum:
                      - Unknown
                      - Healthy
                      - Degraded
                      - Unhealthy
                      type: string
                    message:
                      description: What is wrong.
                      maxLength: 512
                      nullable: true
                      type: string
                    model:
                      description: Its provider and model.
                      type: string
                    role:
                      description: "`primary`, `candidate`, or a fallback such as `fallbacks[0]`."
                      type: string
                  required:
                  - health
                  - model
                  - role
                  type: object
                maxItems: 10
                type: array
              conditions:
                description: |-
                  `Ready`, `Reconciling` and `Stalled` say whether the spec as written serves. `Serving` says whether the route
                  answers, and `ObjectivesMet` whether it does so within `rollout.objectives`.
                items:
                  description: >-
                    Condition contains details for one aspect of the current state of this API
                    Resource.
                  properties:
                    lastTransitionTime:
                      description: >-
                        lastTransitionTime is the last time the condition transitioned from one status
                        to another. This should be when the underlying condition changed.  If that is not
                        known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: >-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              decisions:
                additionalProperties:
                  additionalProperties:
                    description: One person's decision.
                    properties:
                      reason:
                        description: Why. The agent sees the reason for a rejection.
                        maxLength: 256
                        nullable: true
                        type: string
                      verdict:
                        description: "`Approve` or `Reject`."
                        enum:
                        - Approve
                        - Reject
                        type: string
                    required:
                    - verdict
                    type: object
                  type: object
                description: "Where people decide: request id, then their own username, then `verdict` and `reason`."
                maxProperties: 32
                type: object
              handledCommands:
                additionalProperties:
                  properties:
                    refusal:
                      description: Why the command changed nothing. Absent when it was carried out.
                      maxLength: 512
                      nullable: true
                      type: string
                    token:
                      description: The annotation's value.
                      maxLength: 512
                      type: string
                  required:
                  - token
                  type: object
                description: The last token of each command annotation that was handled, by command.
                type: object
              latestRevision:
                description: The ControllerRevision of the newest spec that passed the operator's checks.
                nullable: true
                type: string
              lineage:
                description: "How each backend that has a `lineage` was made: those that serve, and a candidate."
                items:
                  description: The record of one of a route's backends.
                  properties:
                    adapterDigest:
                      description: The adapter's digest, as `sha256:HEX`.
                      maxLength: 71
                      pattern: ^sha256:[0-9a-f]{64}$
                      type: string
                    baseModel:
                      description: The model that training started from.
                      maxLength: 256
                      minLength: 1
                      type: string
                    dataDigest:
                      description: The training data's digest, as `sha256:HEX`.
                      maxLength: 71
                      pattern: ^sha256:[0-9a-f]{64}$
                      type: string
                    holdoutDigest:
                      description: The holdout's digest, as `sha256:HEX`.
                      maxLength: 71
                      nullable: true
                      pattern: ^sha256:[0-9a-f]{64}$
                      type: string
                    holdoutMetric:
                      description: What `holdoutScore` measures, such as `loss`.
                      maxLength: 64
                      minLength: 1
                      nullable: true
                      type: string
                    holdoutScore:
                      description: The adapted model's score on the holdout.
                      format: double
                      nullable: true
                      type: number
                    model:
                      description: Its provider and model.
                      type: string
                    role:
                      description: "`primary`, `candidate`, or a fallback such as `fallbacks[0]`."
                      type: string
                    settings:
                      description: "The recipe's settings: strings, numbers, booleans and lists of those, in at most 2 KiB."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - adapterDigest
                  - baseModel
                  - dataDigest
                  - model
                  - role
                  type: object
                maxItems: 10
                type: array
              observedGeneration:
                description: The generation of the spec that this status describes.
                format: int64
                nullable: true
                type: integer
              pendingApprovals:
                description: How many requests are pending.
                format: uint32
                minimum: 0.0
                nullable: true
                type: integer
              pinned:
                description: >-
                  The revisions that calibrated Agents stay on until they are calibrated for the
                  newer model.
                items:
                  properties:
                    agentCount:
                      description: How many Agents there are in all.
                      format: uint32
                      minimum: 0.0
                      type: integer
                    agents:
                      description: The first of the Agents, as `namespace/name`.
                      items:
                        type: string
                      maxItems: 5
                      type: array
                    model:
                      description: Its provider and model.
                      type: string
                    revision:
                      description: >-
                        The ControllerRevision, which the operator keeps and gateways serve to these
                        Agents.
                      type: string
                  required:
                  - agentCount
                  - agents
                  - model
                  - revision
                  type: object
                maxItems: 8
                type: array
              previousRevision:
                description: The revision that served before the last promotion, which `undo` brings back.
                nullable: true
                type: string
              rollout:
                description: The current rollout, or the last one.
                nullable: true
                properties:
                  analysis:
                    description: >-
                      The latest comparison of the candidate with the stable model, or the one that
                      decided.
                    nullable: true
                    properties:
                      agreement:
                        description: >-
                          How far shadow replies agreed with the stable ones, from 0 to 1. It decides
                          nothing.
                        format: double
                        nullable: true
                        type: number
                      candidateRequests:
                        description: The candidate's requests in this step.
                        format: uint64
                        minimum: 0.0
                        type: integer
                      namespaces:
                        description: The namespaces that look worst, and then the busiest.
                        items:
                          properties:
                            candidateRequests:
                              description: The candidate's requests from it in this step.
                              format: uint64
                              minimum: 0.0
                              type: integer
                            name:
                              description: The namespace.
                              type: string
                            signals:
                              description: The signals that were measured in it.
                              items:
                                properties:
                                  candidate:
                                    description: The candidate's figure.
                                    format: double
                                    nullable: true
                                    type: number
                                  high:
                                    description: The candidate is at most this much worse. Absent while there is no such bound.
                                    format: double
                                    nullable: true
                                    type: number
                                  low:
                                    description: The candidate is at least this much worse, in the unit of the tolerance.
                                    format: double
                                    nullable: true
                                    type: number
                                  samples:
                                    description: How many of the candidate's requests it rests on.
                                    format: uint64
                                    minimum: 0.0
                                    type: integer
                                  signal:
                                    description: What is compared.
                                    enum:
                                    - Errors
                                    - Latency
                                    - Cost
                                    - Safety
                                    - Quality
                                    type: string
                                  stable:
                                    description: The stable model's figure. Latency is in seconds.
                                    format: double
                                    nullable: true
                                    type: number
                                  tolerance:
                                    description: "How much worse it may be: a ratio for latency and cost, and a difference for the others."
                                    format: double
                                    type: number
                                  verdict:
                                    description: >-
                                      What the evidence shows so far. `Suspect` looks beyond tolerance and blocks
                                      promotion, but is not proven.
                                    enum:
                                    - Unmeasured
                                    - Within
                                    - Inconclusive
                                    - Suspect
                                    - Beyond
                                    type: string
                                required:
                                - samples
                                - signal
                                - tolerance
                                - verdict
                                type: object
                              maxItems: 5
                              type: array
                          required:
                          - candidateRequests
                          - name
                          - signals
                          type: object
                        maxItems: 8
                        type: array
                      signals:
                        description: Each signal, over all namespaces.
                        items:
                          properties:
                            candidate:
                              description: The candidate's figure.
                              format: double
                              nullable: true
                              type: number
                            high:
                              description: The candidate is at most this much worse. Absent while there is no such bound.
                              format: double
                              nullable: true
                              type: number
                            low:
                              description: The candidate is at least this much worse, in the unit of the tolerance.
                              format: double
                              nullable: true
                              type: number
                            samples:
                              description: How many of the candidate's requests it rests on.
                              format: uint64
                              minimum: 0.0
                              type: integer
                            signal:
                              description: What is compared.
                              enum:
                              - Errors
                              - Latency
                              - Cost
                              - Safety
                              - Quality
                              type: string
                            stable:
                              description: The stable model's figure. Latency is in seconds.
                              format: double
                              nullable: true
                              type: number
                            tolerance:
                              description: "How much worse it may be: a ratio for latency and cost, and a difference for the others."
                              format: double
                              type: number
                            verdict:
                              description: >-
                                What the evidence shows so far. `Suspect` looks beyond tolerance and blocks
                                promotion, but is not proven.
                              enum:
                              - Unmeasured
                              - Within
                              - Inconclusive
                              - Suspect
                              - Beyond
                              type: string
                          required:
                          - samples
                          - signal
                          - tolerance
                          - verdict
                          type: object
                        maxItems: 5
                        type: array
                      stableRequests:
                        description: The stable model's requests in this step.
                        format: uint64
                        minimum: 0.0
                        type: integer
                    required:
                    - candidateRequests
                    - signals
                    - stableRequests
                    type: object
                  attempt:
                    description: Identifies this attempt.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  baselineTrial:
                    description: >-
                      The trial that ran before this attempt. A step with weight 100 is compared with
                      it.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  candidate:
                    description: A digest of the candidate `primary`, without its price and key.
                    type: string
                  evaluation:
                    description: The suites of the latest `evaluation` step.
                    nullable: true
                    properties:
                      passed:
                        description: How many have passed.
                        format: uint32
                        minimum: 0.0
                        type: integer
                      results:
                        description: Those that failed, are blocked or are pending, and then the others.
                        items:
                          description: How one suite stands.
                          properties:
                            done:
                              default: 0
                              description: How many trials have ended.
                              format: uint32
                              minimum: 0.0
                              type: integer
                            failedCases:
                              description: The first cases that failed.
                              items:
                                type: string
                              maxItems: 5
                              type: array
                            id:
                              description: >-
                                The evaluation's id. The runtime that ran it has the report at
                                `/v1/evaluations/ID/report`.
                              nullable: true
                              type: string
                            message:
                              description: Why, with the figures.
                              maxLength: 400
                              type: string
                            minScore:
                              description: The score that passes.
                              format: double
                              nullable: true
                              type: number
                            score:
                              description: The candidate's score, from 0 to 1.
                              format: double
                              nullable: true
                              type: number
                            stableScore:
                              description: >-
                                The stable model's score, which is measured when an Agent's suite fails on a
                                route's candidate.
                              format: double
                              nullable: true
                              type: number
                            subject:
                              description: "In a rollout, whose suite it is: `route`, or an Agent as `namespace/name`."
                              type: string
                            total:
                              default: 0
                              description: How many trials there are.
                              format: uint32
                              minimum: 0.0
                              type: integer
                            verdict:
                              description: "`Blocked` means that the suite can't give a verdict now. Only `Passed` and `Skipped` let a candidate on."
                              enum:
                              - Passed
                              - Skipped
                              - Pending
                              - Blocked
                              - Failed
                              type: string
                          required:
                          - message
                          - verdict
                          type: object
                        maxItems: 8
                        type: array
                      skipped:
                        description: How many are of Agents that the candidate would not serve.
                        format: uint32
                        minimum: 0.0
                        type: integer
                      suites:
                        description: How many suites the step has.
                        format: uint32
                        minimum: 0.0
                        type: integer
                    required:
                    - passed
                    - results
                    - skipped
                    - suites
                    type: object
                  finishedAt:
                    description: When the candidate was promoted or rolled back.
                    format: date-time
                    nullable: true
                    type: string
                  forced:
                    description: >-
                      Whether `promote` was given, which skips all steps but evaluations and
                      approvals.
                    type: boolean
                  heldBack:
                    description: >-
                      The one namespace whose feedback shows that the candidate fails it. Promotion
                      then waits for a person.
                    nullable: true
                    type: string
                  message:
                    description: Why, with the figures.
                    maxLength: 512
                    type: string
                  model:
                    description: The candidate's provider and model.
                    type: string
                  phase:
                    description: Where the rollout stands.
                    enum:
                    - Progressing
                    - Inconclusive
                    - Paused
                    - AwaitingApproval
                    - Baking
                    - Promoted
                    - RolledBack
                    - Cancelled
                    type: string
                  reason:
                    description: Why, in one word.
                    type: string
                  rules:
                    description: A digest of `spec.rollout` when the attempt started. A change to it starts over.
                    type: string
                  startedAt:
                    description: When this attempt started.
                    format: date-time
                    type: string
                  steps:
                    description: The steps that have begun. The last is the current one.
                    items:
                      properties:
                        name:
                          description: Such as `canary 10%`.
                          type: string
                        result:
                          description: Why the step ended.
                          maxLength: 200
                          nullable: true
                          type: string
                        startedAt:
                          description: When the step began.
                          format: date-time
                          type: string
                        trial:
                          description: The trial of a step that sent requests to the candidate.
                          format: uint64
                          minimum: 0.0
                          nullable: true
                          type: integer
                      required:
                      - name
                      - startedAt
                      type: object
                    maxItems: 16
                    type: array
                required:
                - attempt
                - baselineTrial
                - candidate
                - message
                - model
                - phase
                - reason
                - rules
                - startedAt
                type: object
              servingModel:
                description: The model of the serving revision.
                nullable: true
                type: string
              servingRevision:
                description: The ControllerRevision, in the install namespace, that gateways serve.
                nullable: true
                type: string
              servingSince:
                description: >-
                  When the route first answered. Until then, a change to `primary` needs no
                  rollout.
                format: date-time
                nullable: true
                type: string
              traffic:
                description: How gateways split requests.
                nullable: true
                properties:
                  candidate:
                    description: >-
                      The share of requests that a candidate gets. Without it, the serving revision
                      gets all.
                    nullable: true
                    properties:
                      heldBack:
                        description: >-
                          A namespace that stays on the stable model, because its own feedback shows that
                          the candidate fails it.
                        nullable: true
                        type: string
                      namespaces:
                        description: The namespaces that take part. Empty means all.
                        items:
                          type: string
                        type: array
                      percent:
                        description: >-
                          The percentage of requests that are copied to the candidate, or of threads that
                          it answers.
                        format: uint32
                        minimum: 0.0
                        type: integer
                      revision:
                        description: The candidate's ControllerRevision.
                        type: string
                      seed:
                        description: >-
                          Seeds the choice of threads. It is the same for a whole attempt, so a rising
                          weight only adds threads.
                        format: uint64
                        minimum: 0.0
                        type: integer
                      shadow:
                        description: Present when requests are only copied.
                        nullable: true
                        properties:
                          maxConcurrent:
                            description: The most copies in flight on each gateway replica.
                            format: uint32
                            minimum: 0.0
                            type: integer
                          maxSpendPerDay:
                            description: The most that copies may cost in a day.
                            format: double
                            type: number
                        required:
                        - maxConcurrent
                        - maxSpendPerDay
                        type: object
                    required:
                    - percent
                    - revision
                    - seed
                    type: object
                  evaluating:
                    description: >-
                      Whether suites have yet to run against the candidate. A call that names it then
                      reaches it from any namespace.
                    type: boolean
                  trial:
                    description: >-
                      The number under which gateways file what they measure. It rises whenever
                      measuring starts over.
                    format: uint64
                    minimum: 0.0
                    type: integer
                required:
                - trial
                type: object
              unlogged:
                description: What has happened and is not in the audit log yet.
                items:
                  properties:
                    action:
                      description: What happened, in one word.
                      type: string
                    actor:
                      description: Who caused it, unless the operator did.
                      nullable: true
                      type: string
                    at:
                      description: When it happened. No two entries of a route have the same time.
                      format: date-time
                      type: string
                    message:
                      description: What happened, with the figures.
                      maxLength: 512
                      type: string
                    revision:
                      description: The revision of the spec at that time.
                      type: string
                  required:
                  - action
                  - at
                  - message
                  - revision
                  type: object
                maxItems: 20
                type: array
              usage:
                description: >-
                  What the route has served today, over all namespaces. It is refreshed about
                  once a minute.
                nullable: true
                properties:
                  completionTokens:
                    description: Tokens that backends wrote.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  cost:
                    description: Their cost, in the currency of `price`.
                    format: double
                    type: number
                  day:
                    description: The day, in UTC.
                    type: string
                  promptTokens:
                    description: Tokens sent to backends.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  requests:
                    description: Requests answered, from the cache too.
                    format: uint64
                    minimum: 0.0
                    type: integer
                required:
                - completionTokens
                - cost
                - day
                - promptTokens
                - requests
                type: object
            type: object
        required:
        - spec
        title: ModelRoute
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
# Generated from the types in crds/ by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: workflowruns.bridle.dev
spec:
  group: bridle.dev
  names:
    categories:
    - bridle
    kind: WorkflowRun
    plural: workflowruns
    shortNames:
    - bwr
    singular: workflowrun
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.workflowRef.name
      name: Workflow
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.progress
      name: Steps
      type: string
    - jsonPath: .status.pendingApprovals
      name: Approvals
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: One run of a Workflow, pinned to the definition that it started with.
        properties:
          spec:
            description: The Workflow to run, and its inputs. It can't be changed.
            properties:
              inputs:
                description: The values of the Workflow's inputs.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              requestedBy:
                description: >-
                  The username of whoever asked for the run, checked at admission.
                  `forbidSelfApproval` needs it.
                maxLength: 512
                minLength: 1
                nullable: true
                type: string
              workflowRef:
                description: The Workflow, in this namespace.
                properties:
                  name:
                    description: The object's name.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
            required:
            - workflowRef
            type: object
            x-kubernetes-validations:
            - message: "a run's spec is immutable: create another run"
              rule: self == oldSelf
          status:
            description: >-
              A summary of the run, whose full record is in the runtime's database. People
              write only `decisions`.
            nullable: true
            properties:
              approvals:
                description: The oldest pending requests for approval, and the latest settled ones.
                items:
                  description: A request for approval, and what became of it.
                  properties:
                    by:
                      description: Who decides.
                      enum:
                      - Approvers
                      - Requester
                      type: string
                    command:
                      description: The command that approves a pending request.
                      nullable: true
                      type: string
                    decidedBy:
                      description: "The decisions that were counted: who, when and why."
                      items:
                        description: A decision as Bridle recorded it.
                        properties:
                          at:
                            description: When the decision was counted.
                            format: date-time
                            type: string
                          reason:
                            description: The reason that they gave.
                            nullable: true
                            type: string
                          user:
                            description: The username of the person who decided.
                            type: string
                          verdict:
                            description: "`Approve` or `Reject`."
                            enum:
                            - Approve
                            - Reject
                            type: string
                        required:
                        - at
                        - user
                        - verdict
                        type: object
                      type: array
                    digest:
                      description: The SHA-256 of exactly what would happen.
                      type: string
                    expiresAt:
                      description: When the request is rejected if it is still pending.
                      format: date-time
                      type: string
                    forbidSelfApproval:
                      description: Whether the approval of `requestedBy` is left uncounted.
                      type: boolean
                    id:
                      description: >-
                        The key to decide under in `status.decisions`. It changes if the action or the
                        admission policy does.
                      maxLength: 64
                      type: string
                    quorum:
                      description: How many people must approve.
                      format: uint8
                      maximum: 255.0
                      minimum: 0.0
                      type: integer
                    requestedAt:
                      description: When the request was made.
                      format: date-time
                      type: string
                    requestedBy:
                      description: Whose message or edit led to the request.
                      nullable: true
                      type: string
                    state:
                      description: "`Pending`, then `Approved`, `Rejected`, `Expired` or `Cancelled`."
                      enum:
                      - Pending
                      - Approved
                      - Rejected
                      - Expired
                      - Cancelled
                      type: string
                    summary:
                      description: What would happen. `bridle approvals` shows it in full.
                      type: string
                  required:
                  - by
                  - digest
                  - expiresAt
                  - id
                  - quorum
                  - requestedAt
                  - state
                  - summary
                  type: object
                maxItems: 32
                type: array
              conditions:
                description: |-
                  `Ready` once the run has succeeded, `Stalled` once it has failed, was cancelled or can't start, and
                  `Reconciling` until then; and `ApprovalsBlocked` while requests can't be decided.
                items:
                  description: >-
                    Condition contains details for one aspect of the current state of this API
                    Resource.
                  properties:
                    lastTransitionTime:
                      description: >-
                        lastTransitionTime is the last time the condition transitioned from one status
                        to another. This should be when the underlying condition changed.  If that is not
                        known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: >-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              decisions:
                additionalProperties:
                  additionalProperties:
                    description: One person's decision.
                    properties:
                      reason:
                        description: Why. The agent sees the reason for a rejection.
                        maxLength: 256
                        nullable: true
                        type: string
                      verdict:
                        description: "`Approve` or `Reject`."
                        enum:
                        - Approve
                        - Reject
                        type: string
                    required:
                    - verdict
                    type: object
                  type: object
                description: "Where people decide: request id, then their own username, then `verdict` and `reason`."
                maxProperties: 32
                type: object
              finishedAt:
                description: When the run ended.
                format: date-time
                nullable: true
                type: string
              handledCommands:
                additionalProperties:
                  properties:
                    token:
                      description: The annotation's value.
                      type: string
                  required:
                  - token
                  type: object
                description: The last token that was handled for each of the commands `cancel` and `retry`.
                maxProperties: 2
                type: object
              id:
                description: >-
                  The key of the run's record, as in the annotation `bridle.dev/id`. It is set
                  once there is a record.
                nullable: true
                type: string
              observedGeneration:
                description: The generation of the spec that this status describes.
                format: int64
                nullable: true
                type: integer
              outputs:
                description: >-
                  The run's outputs, without nulls, if they fit in 4 KiB. `bridle runs` shows
                  them at any size.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              outputsDigest:
                description: The SHA-256 of the outputs, as compact JSON with sorted keys.
                nullable: true
                type: string
              pendingApprovals:
                description: How many requests are pending, including those that `approvals` has no room for.
                format: uint32
                minimum: 0.0
                nullable: true
                type: integer
              phase:
                description: "`Pending` before the run starts, `Queued` while too many others are at work, and `Waiting` for approval."
                enum:
                - Pending
                - Queued
                - Running
                - Waiting
                - Succeeded
                - Failed
                - Cancelled
                - null
                nullable: true
                type: string
              progress:
                description: The steps that succeeded or were skipped, and all steps, such as `3/4`.
                nullable: true
                type: string
              revision:
                description: The revision of the Workflow that the run is pinned to.
                nullable: true
                type: string
              startedAt:
                description: When the first step could start.
                format: date-time
                nullable: true
                type: string
              steps:
                description: "The steps. Of a large run, only some are listed: first those that failed or are at work."
                items:
                  properties:
                    attempts:
                      description: How many times it was tried, if more than once.
                      format: uint32
                      minimum: 0.0
                      nullable: true
                      type: integer
                    message:
                      description: Why it failed, waits or was skipped.
                      nullable: true
                      type: string
                    name:
                      description: The step's name.
                      type: string
                    phase:
                      description: Where the step stands.
                      enum:
                      - Pending
                      - Running
                      - Waiting
                      - Succeeded
                      - Failed
                      - Skipped
                      - Cancelled
                      type: string
                  required:
                  - name
                  - phase
                  type: object
                maxItems: 50
                type: array
            type: object
        required:
        - spec
        title: WorkflowRun
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
# Generated from the types in crds/ by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: workflows.bridle.dev
spec:
  group: bridle.dev
  names:
    categories:
    - bridle
    kind: Workflow
    plural: workflows
    shortNames:
    - bwf
    singular: workflow
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.steps
      name: Steps
      type: integer
    - jsonPath: .spec.schedule.cron
      name: Schedule
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.nextScheduleTime
      name: Next
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A graph of steps that run inside the namespace's runtime.
        properties:
          spec:
            description: >-
              The inputs that a run takes, its steps, and the outputs that it gives. Strings
              may hold CEL inside `${...}`.
            properties:
              description:
                description: What the Workflow is for.
                maxLength: 4096
                nullable: true
                type: string
              inputs:
                additionalProperties:
                  properties:
                    contentOf:
                      description: |-
                        Another input. When its value is the path of a file on the caller's machine, `bridle run` sends that file's
                        text as this input. A runtime never opens the path.
                      maxLength: 63
                      minLength: 1
                      nullable: true
                      type: string
                    default:
                      description: The value when a run gives none.
                      x-kubernetes-preserve-unknown-fields: true
                    description:
                      description: What the input means.
                      maxLength: 4096
                      nullable: true
                      type: string
                    enum:
                      description: The only values allowed.
                      items:
                        x-kubernetes-preserve-unknown-fields: true
                      maxItems: 256
                      type: array
                    optional:
                      description: Lets a run leave out an input that has no default. It then reads as null.
                      type: boolean
                    type:
                      default: string
                      description: The JSON type that the value must have, or `any`.
                      enum:
                      - string
                      - integer
                      - number
                      - boolean
                      - array
                      - object
                      - any
                      type: string
                  type: object
                description: The inputs, by name. Expressions read them as `inputs.NAME`.
                maxProperties: 64
                type: object
              optionalOutputs:
                description: The outputs that may be null.
                items:
                  maxLength: 253
                  minLength: 1
                  type: string
                maxItems: 256
                type: array
              outputs:
                description: >-
                  The run's outputs, by name. One that is null fails the run, unless
                  `optionalOutputs` lists it.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              parallelism:
                default: 16
                description: How many steps of one run, or items of a `forEach`, work at once.
                format: uint32
                maximum: 256.0
                minimum: 1.0
                type: integer
              schedule:
                description: Starts runs at set times.
                nullable: true
                properties:
                  concurrencyPolicy:
                    default: Forbid
                    description: |-
                      What happens while the last scheduled run is unfinished: `Forbid` skips the new one, `Allow` runs both, and
                      `Replace` cancels the old one.
                    enum:
                    - Allow
                    - Forbid
                    - Replace
                    type: string
                  cron:
                    description: When, in the five fields of cron, such as `0 6 * * 1-5`.
                    maxLength: 128
                    minLength: 1
                    type: string
                  failedRunsHistoryLimit:
                    default: 3
                    description: How many scheduled runs that failed or were cancelled are kept.
                    format: uint32
                    maximum: 1000.0
                    minimum: 0.0
                    type: integer
                  inputs:
                    description: The inputs of each scheduled run.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  startingDeadline:
                    default: 1h
                    description: >-
                      How late a run may start, as after the operator was down. Of several missed
                      times, only the last is made up.
                    maxLength: 40
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                    type: string
                  successfulRunsHistoryLimit:
                    default: 3
                    description: How many scheduled runs that succeeded are kept.
                    format: uint32
                    maximum: 1000.0
                    minimum: 0.0
                    type: integer
                  suspend:
                    description: Starts no more runs until this is unset.
                    type: boolean
                  timeZone:
                    description: >-
                      The time zone that `cron` is read in, such as `Europe/Paris`. The default is
                      UTC.
                    maxLength: 64
                    minLength: 1
                    nullable: true
                    type: string
                required:
                - cron
                type: object
              steps:
                description: >-
                  The steps, in any order. Each runs after those in its `dependsOn` and those
                  that its expressions read.
                items:
                  description: One step. Set exactly one of the fields that give its kind.
                  properties:
                    agent:
                      description: Asks an Agent, or an outside agent.
                      nullable: true
                      properties:
                        headersFrom:
                          description: Headers for `url` whose values are in Secrets.
                          items:
                            description: A named value that is read from a Secret.
                            properties:
                              name:
                                description: The name of the header or environment variable.
                                maxLength: 128
                                minLength: 1
                                type: string
                              secretKeyRef:
                                description: Where its value is.
                                properties:
                                  key:
                                    description: The key within the Secret.
                                    maxLength: 253
                                    minLength: 1
                                    pattern: ^[-._a-zA-Z0-9]+$
                                    type: string
                                  name:
                                    description: The Secret's name.
                                    maxLength: 253
                                    minLength: 1
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                            required:
                            - name
                            - secretKeyRef
                            type: object
                          maxItems: 8
                          type: array
                        idempotent:
                          description: >-
                            Says that asking `url` twice does no harm, so it may be asked again after a
                            crash or a timeout.
                          type: boolean
                        message:
                          description: What to ask.
                          maxLength: 65536
                          type: string
                        name:
                          description: An Agent in this namespace. Set this or `url`.
                          maxLength: 253
                          minLength: 1
                          nullable: true
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                        onNoAnswer:
                          default: Fail
                          description: "What happens when the agent abstains, refuses or asks for more: `Fail`, or `Continue` with a null `answer`."
                          enum:
                          - Fail
                          - Continue
                          type: string
                        protocol:
                          description: "What `url` speaks: `Json`, which posts `{\"message\": TEXT}` and is the default, or `A2A`."
                          enum:
                          - Json
                          - A2A
                          - null
                          nullable: true
                          type: string
                        url:
                          description: The address of an outside agent. It can't hold an expression.
                          maxLength: 2048
                          minLength: 1
                          nullable: true
                          type: string
                      required:
                      - message
                      type: object
                    approval:
                      description: Waits for a person.
                      nullable: true
                      properties:
                        forbidSelfApproval:
                          description: Don't count the approval of the run's `requestedBy`.
                          type: boolean
                        notify:
                          description: A webhook to call when the request starts to wait.
                          nullable: true
                          properties:
                            signingKeyRef:
                              description: The Secret key that holds the key with which each call is signed.
                              properties:
                                key:
                                  description: The key within the Secret.
                                  maxLength: 253
                                  minLength: 1
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: The Secret's name.
                                  maxLength: 253
                                  minLength: 1
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            urlRef:
                              description: The Secret key that holds the webhook's URL.
                              properties:
                                key:
                                  description: The key within the Secret.
                                  maxLength: 253
                                  minLength: 1
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: The Secret's name.
                                  maxLength: 253
                                  minLength: 1
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                          required:
                          - signingKeyRef
                          - urlRef
                          type: object
                        onReject:
                          default: Fail
                          description: "What happens when the request is rejected or expires: `Fail`, or `Continue` with `approved` false."
                          enum:
                          - Fail
                          - Continue
                          type: string
                        quorum:
                          description: >-
                            How many different people must approve. The default is 1, and one rejection is
                            enough to reject.
                          format: uint8
                          maximum: 5.0
                          minimum: 1.0
                          nullable: true
                          type: integer
                        summary:
                          description: What the approvers are asked to agree to.
                          maxLength: 65536
                          type: string
                        timeout:
                          description: >-
                            How long the request waits, from 1s to 720h, before it counts as rejected. The
                            default is 24h.
                          maxLength: 40
                          nullable: true
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                          type: string
                      required:
                      - summary
                      type: object
                    codingTask:
                      description: |-
                        Creates a CodingTask with this spec, and waits until its patch is approved. `issue`, `patch`, `repository.ref`
                        and, without a `secretRef`, `repository.url` may hold expressions.
                      properties:
                        approval:
                          default:
                            forbidSelfApproval: false
                            quorum: 1
                            timeout: 24h
                          description: Who has to agree before the patch can be downloaded.
                          properties:
                            forbidSelfApproval:
                              default: false
                              description: Don't count the approval of `requestedBy`.
                              type: boolean
                            notify:
                              description: A webhook to call when the request starts to wait.
                              nullable: true
                              properties:
                                signingKeyRef:
                                  description: The Secret key that holds the key with which each call is signed.
                                  properties:
                                    key:
                                      description: The key within the Secret.
                                      maxLength: 253
                                      minLength: 1
                                      pattern: ^[-._a-zA-Z0-9]+$
                                      type: string
                                    name:
                                      description: The Secret's name.
                                      maxLength: 253
                                      minLength: 1
                                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                      type: string
                                  required:
                                  - key
                                  - name
                                  type: object
                                urlRef:
                                  description: The Secret key that holds the webhook's URL.
                                  properties:
                                    key:
                                      description: The key within the Secret.
                                      maxLength: 253
                                      minLength: 1
                                      pattern: ^[-._a-zA-Z0-9]+$
                                      type: string
                                    name:
                                      description: The Secret's name.
                                      maxLength: 253
                                      minLength: 1
                                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                      type: string
                                  required:
                                  - key
                                  - name
                                  type: object
                              required:
                              - signingKeyRef
                              - urlRef
                              type: object
                            quorum:
                              default: 1
                              description: How many different people must approve. One rejection is enough to reject.
                              format: uint8
                              maximum: 5.0
                              minimum: 1.0
                              type: integer
                            timeout:
                              default: 24h
                              description: How long the request waits. If nobody decides in time, the task fails.
                              maxLength: 40
                              pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                              type: string
                          type: object
                        contextTokens:
                          default: 6000
                          description: The most tokens of the repository's code that a role is given to start with.
                          format: uint32
                          maximum: 200000.0
                          minimum: 256.0
                          type: integer
                        issue:
                          description: >-
                            What is wrong or wanted, as in a bug report. Names, paths and stack traces help
                            to find the code.
                          maxLength: 65536
                          minLength: 1
                          type: string
                        maxAttempts:
                          default: 3
                          description: >-
                            The most workers. One that is lost is replaced by another, which goes on from
                            the last checkpoint.
                          format: uint32
                          maximum: 10.0
                          minimum: 1.0
                          type: integer
                        maxRepairs:
                          default: 2
                          description: How many times a patch that fails a gate goes back to the model.
                          format: uint32
                          maximum: 10.0
                          minimum: 0.0
                          type: integer
                        maxSteps:
                          default: 30
                          description: The most rounds of tool calls that a role gets each time it works.
                          format: uint32
                          maximum: 500.0
                          minimum: 1.0
                          type: integer
                        maxTokens:
                          default: 1000000
                          description: The most tokens that all roles together may use, prompts included.
                          format: uint32
                          maximum: 100000000.0
                          minimum: 1.0
                          type: integer
                        modelRef:
                          description: The ModelRoute that writes the patch. Set this or `patch`.
                          nullable: true
                          properties:
                            name:
                              description: The object's name.
                              maxLength: 253
                              minLength: 1
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - name
                          type: object
                        patch:
                          description: >-
                            A unified diff that was made elsewhere. It goes through the same gates, with no
                            model.
                          maxLength: 524288
                          minLength: 1
                          nullable: true
                          type: string
                        repository:
                          description: The git repository. Bridle only reads it.
                          properties:
                            ref:
                              description: >-
                                A branch, a tag or a full commit id. The default is the repository's default
                                branch.
                              maxLength: 256
                              minLength: 1
                              nullable: true
                              type: string
                            secretRef:
                              description: |-
                                A Secret labelled `bridle.dev/usable: "true"`. For HTTPS it has `username` and `password`, or `bearerToken`, and
                                perhaps `ca.crt`. For SSH it has `identity` and `known_hosts`.
                              nullable: true
                              properties:
                                name:
                                  description: The object's name.
                                  maxLength: 253
                                  minLength: 1
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - name
                              type: object
                            url:
                              description: >-
                                Such as `https://host/org/repo.git`, `ssh://git@host/org/repo.git` or
                                `git@host:org/repo.git`.
                              maxLength: 2048
                              minLength: 1
                              type: string
                          required:
                          - url
                          type: object
                        requestedBy:
                          description: >-
                            The username of whoever asked for the task, checked at admission.
                            `forbidSelfApproval` needs it.
                          maxLength: 512
                          minLength: 1
                          nullable: true
                          type: string
                        roles:
                          description: Other models for some of the roles.
                          nullable: true
                          properties:
                            analyst:
                              description: Reads the issue and the code, and plans the change.
                              nullable: true
                              properties:
                                modelRef:
                                  description: The ModelRoute for this role, in place of `spec.modelRef`.
                                  properties:
                                    name:
                                      description: The object's name.
                                      maxLength: 253
                                      minLength: 1
                                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                      type: string
                                  required:
                                  - name
                                  type: object
                              required:
                              - modelRef
                              type: object
                            implementer:
                              description: Edits the code.
                              nullable: true
                              properties:
                                modelRef:
                                  description: The ModelRoute for this role, in place of `spec.modelRef`.
                                  properties:
                                    name:
                                      description: The object's name.
                                      maxLength: 253
                                      minLength: 1
                                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                      type: string
                                  required:
                                  - name
                                  type: object
                              required:
                              - modelRef
                              type: object
                            reviewer:
                              description: Judges the patch, and sees nothing of the others' conversations.
                              nullable: true
                              properties:
                                modelRef:
                                  description: The ModelRoute for this role, in place of `spec.modelRef`.
                                  properties:
                                    name:
                                      description: The object's name.
                                      maxLength: 253
                                      minLength: 1
                                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                      type: string
                                  required:
                                  - name
                                  type: object
                              required:
                              - modelRef
                              type: object
                            testAuthor:
                              description: Writes tests, and can edit nothing else.
                              nullable: true
                              properties:
                                modelRef:
                                  description: The ModelRoute for this role, in place of `spec.modelRef`.
                                  properties:
                                    name:
                                      description: The object's name.
                                      maxLength: 253
                                      minLength: 1
                                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                      type: string
                                  required:
                                  - name
                                  type: object
                              required:
                              - modelRef
                              type: object
                          type: object
                        sandbox:
                          description: Where and how the repository's tests run.
                          properties:
                            coverage:
                              description: Requires the tests to run the changed lines.
                              nullable: true
                              properties:
                                minPercent:
                                  default: 80
                                  description: The share of the changed lines, in percent, that the tests must run.
                                  format: uint32
                                  maximum: 100.0
                                  minimum: 0.0
                                  type: integer
                                report:
                                  description: The coverage report that `test` writes, from `workdir`.
                                  maxLength: 512
                                  minLength: 1
                                  type: string
                              required:
                              - report
                              type: object
                            env:
                              additionalProperties:
                                type: string
                              description: >-
                                Environment variables, beside the image's own. The code that runs can read
                                them, so put no secret here.
                              maxProperties: 64
                              type: object
                            image:
                              description: >-
                                The container image. It needs nothing of Bridle's, and runs as a user other
                                than root.
                              maxLength: 512
                              minLength: 1
                              pattern: ^[A-Za-z0-9][A-Za-z0-9._:/@-]*$
                              type: string
                            imagePullSecret:
                              description: "The Secret with which the image is pulled. It must be labelled `bridle.dev/usable: \"true\"`."
                              nullable: true
                              properties:
                                name:
                                  description: The object's name.
                                  maxLength: 253
                                  minLength: 1
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - name
                              type: object
                            limits:
                              description: >-
                                What one run may use. A run that needs more memory, processes, disk or output
                                ends with that reason.
                              properties:
                                cpu:
                                  description: Cores, such as 2 or `500m`. The default is 2.
                                  nullable: true
                                  x-kubernetes-int-or-string: true
                                disk:
                                  description: The work tree, HOME and `/tmp` together. The default is 2Gi.
                                  maxLength: 20
                                  nullable: true
                                  pattern: ^([0-9]{1,15}|[0-9]{1,6}(\.[0-9]{1,3})?(Ki|Mi|Gi|k|M|G))$
                                  type: string
                                memory:
                                  description: The default is 2Gi.
                                  maxLength: 20
                                  nullable: true
                                  pattern: ^([0-9]{1,15}|[0-9]{1,6}(\.[0-9]{1,3})?(Ki|Mi|Gi|k|M|G))$
                                  type: string
                                output:
                                  description: What one command may print. The default is 16Mi.
                                  maxLength: 20
                                  nullable: true
                                  pattern: ^([0-9]{1,15}|[0-9]{1,6}(\.[0-9]{1,3})?(Ki|Mi|Gi|k|M|G))$
                                  type: string
                                processes:
                                  description: Processes and threads at one time. The default is 512.
                                  format: uint32
                                  maximum: 32768.0
                                  minimum: 1.0
                                  nullable: true
                                  type: integer
                              type: object
                            lint:
                              description: A linter's command. A patch may add nothing to what it finds on the base commit.
                              items:
                                maxLength: 8192
                                type: string
                              maxItems: 128
                              type: array
                            network:
                              default: None
                              description: |-
                                `None` allows Unix sockets only. `Loopback` allows local ports too, and needs a cluster that enforces
                                NetworkPolicy.
                              enum:
                              - None
                              - Loopback
                              type: string
                            runtimeClassName:
                              description: A RuntimeClass, such as gVisor's or Kata's.
                              maxLength: 253
                              minLength: 1
                              nullable: true
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                            setup:
                              description: >-
                                Installs dependencies. It runs once, on the base commit, in a Job of its own
                                that may reach package registries.
                              nullable: true
                              properties:
                                env:
                                  additionalProperties:
                                    type: string
                                  description: Variables for this command alone, beside `sandbox.env`.
                                  maxProperties: 64
                                  type: object
                                envFrom:
                                  description: >-
                                    Variables for this command alone whose values are in Secrets, such as a
                                    registry's token.
                                  items:
                                    properties:
                                      name:
                                        description: The variable's name.
                                        maxLength: 128
                                        minLength: 1
                                        pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                                        type: string
                                      secretKeyRef:
                                        description: "The Secret key that holds its value. The Secret must be labelled `bridle.dev/usable: \"true\"`."
                                        properties:
                                          key:
                                            description: The key within the Secret.
                                            maxLength: 253
                                            minLength: 1
                                            pattern: ^[-._a-zA-Z0-9]+$
                                            type: string
                                          name:
                                            description: The Secret's name.
                                            maxLength: 253
                                            minLength: 1
                                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                            type: string
                                        required:
                                        - key
                                        - name
                                        type: object
                                    required:
                                    - name
                                    - secretKeyRef
                                    type: object
                                  maxItems: 16
                                  type: array
                                run:
                                  description: >-
                                    The command and its arguments. What it leaves in the work tree and in HOME is
                                    carried into each sealed run.
                                  items:
                                    maxLength: 8192
                                    type: string
                                  maxItems: 128
                                  minItems: 1
                                  type: array
                                timeout:
                                  description: The longest that it may take. The default is `sandbox.timeout`.
                                  maxLength: 40
                                  nullable: true
                                  pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                                  type: string
                              required:
                              - run
                              type: object
                            test:
                              description: The command that runs the tests, and its arguments. No shell reads it.
                              items:
                                maxLength: 8192
                                type: string
                              maxItems: 128
                              minItems: 1
                              type: array
                            testReport:
                              description: >-
                                The JUnit XML file that `test` writes, from `workdir`. With it, results are
                                compared test by test.
                              maxLength: 512
                              minLength: 1
                              nullable: true
                              type: string
                            timeout:
                              description: >-
                                How long the commands of one run may take together, up to 6h. The default is
                                10m.
                              maxLength: 40
                              nullable: true
                              pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                              type: string
                            workdir:
                              description: |-
                                Where commands run. A relative path is a folder of the work tree. An absolute one is where the tree is mounted,
                                which by default is `/sandbox/work`.
                              maxLength: 1024
                              minLength: 1
                              nullable: true
                              type: string
                          required:
                          - image
                          - test
                          type: object
                        scope:
                          default:
                            maxFiles: 20
                          description: What a patch may touch.
                          properties:
                            exclude:
                              description: Globs of files that may not change, even though `paths` has them.
                              items:
                                maxLength: 256
                                minLength: 1
                                type: string
                              maxItems: 64
                              type: array
                            maxFiles:
                              default: 20
                              description: The most files that may change.
                              format: uint32
                              maximum: 1000.0
                              minimum: 1.0
                              type: integer
                            paths:
                              description: |-
                                Globs, from the repository's root, of the files that may change. The default is all files. CI and credential
                                files never may.
                              items:
                                maxLength: 256
                                minLength: 1
                                type: string
                              maxItems: 64
                              type: array
                          type: object
                        timeout:
                          default: 1h
                          description: >-
                            The longest that the work may take, from 1s to 24h. The waits for a worker and
                            for approval don't count.
                          maxLength: 40
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                          type: string
                      required:
                      - repository
                      - sandbox
                      type: object
                    compute:
                      description: Works out these outputs from expressions.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    dependsOn:
                      description: Steps to wait for, beside those that this step's expressions read.
                      items:
                        maxLength: 63
                        minLength: 1
                        type: string
                      maxItems: 2000
                      type: array
                    description:
                      description: What the step is for.
                      maxLength: 4096
                      nullable: true
                      type: string
                    forEach:
                      description: |-
                        A list of up to 1,000 items. The step works once for each, reading `item` and `index`, and its one output is
                        `items`: the outputs for each, in order.
                      maxLength: 65536
                      nullable: true
                      type: string
                    loop:
                      description: >-
                        Repeats the step. Each round reads `iteration`, from 1, and `previous`, the
                        outputs of the round before.
                      nullable: true
                      properties:
                        max:
                          description: "The most rounds, from 1 to 100: a number or an expression."
                          x-kubernetes-int-or-string: true
                        onMax:
                          description: >-
                            What happens when the last round ends with `until` still false. The default is
                            `Continue`.
                          enum:
                          - Fail
                          - Continue
                          - null
                          nullable: true
                          type: string
                        until:
                          description: |-
                            A condition that ends the loop. It reads the round that just finished as `outputs`. Without it, every round
                            runs.
                          maxLength: 65536
                          nullable: true
                          type: string
                      required:
                      - max
                      type: object
                    model:
                      description: Sends a prompt to a model.
                      nullable: true
                      properties:
                        instructions:
                          description: The system message.
                          maxLength: 65536
                          nullable: true
                          type: string
                        maxTokens:
                          description: The most tokens in a reply.
                          format: uint32
                          maximum: 1000000.0
                          minimum: 1.0
                          nullable: true
                          type: integer
                        outputSchema:
                          description: >-
                            The JSON Schema of an object, whose properties are the step's outputs. Without
                            it, the one output is `text`.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        prompt:
                          description: The user message.
                          maxLength: 65536
                          type: string
                        repairs:
                          description: >-
                            How many times a reply that doesn't fit `outputSchema` goes back to the model
                            with its faults. The default is 2.
                          format: uint32
                          maximum: 5.0
                          minimum: 0.0
                          nullable: true
                          type: integer
                        route:
                          description: A ModelRoute's name. Set this or `tier`.
                          maxLength: 253
                          minLength: 1
                          nullable: true
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                        temperature:
                          description: The sampling temperature.
                          format: double
                          maximum: 2.0
                          minimum: 0.0
                          nullable: true
                          type: number
                        tier:
                          description: Uses the cheapest ModelRoute of the lowest tier from this one up.
                          format: uint32
                          maximum: 9.0
                          minimum: 1.0
                          nullable: true
                          type: integer
                      required:
                      - prompt
                      type: object
                    name:
                      description: >-
                        Expressions read this step as `steps.NAME.outputs`, or as
                        `steps['NAME'].outputs` if the name has a hyphen.
                      maxLength: 63
                      minLength: 1
                      pattern: ^[A-Za-z_][A-Za-z0-9_-]*$
                      type: string
                    outputs:
                      description: >-
                        Outputs to give in place of the kind's own, which these expressions read as
                        `result`.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    require:
                      description: >-
                        Conditions that must hold each time the step is about to work. One that doesn't
                        fails the step.
                      items:
                        properties:
                          message:
                            description: The step's error when the condition is false.
                            maxLength: 1024
                            minLength: 1
                            type: string
                          that:
                            description: The condition.
                            maxLength: 65536
                            type: string
                        required:
                        - message
                        - that
                        type: object
                      maxItems: 32
                      type: array
                    retry:
                      description: Tries again after a failure.
                      nullable: true
                      properties:
                        attempts:
                          description: The most attempts, the first included.
                          format: uint32
                          maximum: 20.0
                          minimum: 1.0
                          type: integer
                        backoff:
                          default: 1s
                          description: The wait after the first failure. It doubles after each further one.
                          maxLength: 40
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                          type: string
                        maxBackoff:
                          default: 5m
                          description: The longest wait between attempts.
                          maxLength: 40
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                          type: string
                      required:
                      - attempts
                      type: object
                    sandbox:
                      description: Runs a program in a sealed Job.
                      nullable: true
                      properties:
                        collect:
                          description: "Files to read afterwards, for the output `files`: paths, folders, or patterns with `*` and `**`."
                          items:
                            maxLength: 1024
                            minLength: 1
                            type: string
                          maxItems: 32
                          type: array
                        env:
                          additionalProperties:
                            type: string
                          description: >-
                            Environment variables, beside the image's own. The code that runs can read
                            them, so put no secret here.
                          maxProperties: 64
                          type: object
                        files:
                          additionalProperties:
                            description: >-
                              Text that may hold CEL inside `${...}`. Text that is one expression and nothing
                              else has that expression's type.
                            maxLength: 65536
                            type: string
                          description: >-
                            Files to write in the work tree first, by path. A value that isn't text is
                            written as JSON.
                          maxProperties: 64
                          type: object
                        image:
                          description: >-
                            The container image. It needs nothing of Bridle's, and runs as a user other
                            than root.
                          maxLength: 512
                          minLength: 1
                          pattern: ^[A-Za-z0-9][A-Za-z0-9._:/@-]*$
                          type: string
                        imagePullSecret:
                          description: "The Secret with which the image is pulled. It must be labelled `bridle.dev/usable: \"true\"`."
                          nullable: true
                          properties:
                            name:
                              description: The object's name.
                              maxLength: 253
                              minLength: 1
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - name
                          type: object
                        limits:
                          description: >-
                            What one run may use. A run that needs more memory, processes, disk or output
                            ends with that reason.
                          properties:
                            cpu:
                              description: Cores, such as 2 or `500m`. The default is 2.
                              nullable: true
                              x-kubernetes-int-or-string: true
                            disk:
                              description: The work tree, HOME and `/tmp` together. The default is 2Gi.
                              maxLength: 20
                              nullable: true
                              pattern: ^([0-9]{1,15}|[0-9]{1,6}(\.[0-9]{1,3})?(Ki|Mi|Gi|k|M|G))$
                              type: string
                            memory:
                              description: The default is 2Gi.
                              maxLength: 20
                              nullable: true
                              pattern: ^([0-9]{1,15}|[0-9]{1,6}(\.[0-9]{1,3})?(Ki|Mi|Gi|k|M|G))$
                              type: string
                            output:
                              description: What one command may print. The default is 16Mi.
                              maxLength: 20
                              nullable: true
                              pattern: ^([0-9]{1,15}|[0-9]{1,6}(\.[0-9]{1,3})?(Ki|Mi|Gi|k|M|G))$
                              type: string
                            processes:
                              description: Processes and threads at one time. The default is 512.
                              format: uint32
                              maximum: 32768.0
                              minimum: 1.0
                              nullable: true
                              type: integer
                          type: object
                        network:
                          default: None
                          description: |-
                            `None` allows Unix sockets only. `Loopback` allows local ports too, and needs a cluster that enforces
                            NetworkPolicy.
                          enum:
                          - None
                          - Loopback
                          type: string
                        onFailure:
                          default: Fail
                          description: "What happens when the program fails or reaches a limit: `Fail`, or `Continue` with its outputs."
                          enum:
                          - Fail
                          - Continue
                          type: string
                        run:
                          description: >-
                            The program and its arguments, with no shell. These and the values of `env` and
                            `files` may hold expressions.
                          items:
                            description: >-
                              Text that may hold CEL inside `${...}`. Text that is one expression and nothing
                              else has that expression's type.
                            maxLength: 65536
                            type: string
                          maxItems: 256
                          minItems: 1
                          type: array
                        runtimeClassName:
                          description: A RuntimeClass, such as gVisor's or Kata's.
                          maxLength: 253
                          minLength: 1
                          nullable: true
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                        timeout:
                          description: >-
                            How long the commands of one run may take together, up to 6h. The default is
                            10m.
                          maxLength: 40
                          nullable: true
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                          type: string
                        workdir:
                          description: |-
                            Where commands run. A relative path is a folder of the work tree. An absolute one is where the tree is mounted,
                            which by default is `/sandbox/work`.
                          maxLength: 1024
                          minLength: 1
                          nullable: true
                          type: string
                      required:
                      - image
                      - run
                      type: object
                    timeout:
                      description: >-
                        The longest that one attempt may work. Time spent waiting for approval doesn't
                        count.
                      maxLength: 40
                      nullable: true
                      pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                      type: string
                    tool:
                      description: Calls one of `spec.tools`.
                      nullable: true
                      properties:
                        arguments:
                          description: The tool's arguments.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        name:
                          description: The name of an entry of `spec.tools`, or of a tool that an MCP entry allows.
                          maxLength: 128
                          minLength: 1
                          type: string
                        onReject:
                          default: Fail
                          description: "What happens when the call's approval is rejected or expires: `Fail`, or `Continue` without making the call."
                          enum:
                          - Fail
                          - Continue
                          type: string
                      required:
                      - name
                      type: object
                    vote:
                      description: Finds the most common of some values.
                      nullable: true
                      properties:
                        minAgreement:
                          description: |-
                            The share of the samples, from 0 to 1, that the winner needs for `meetsThreshold`: a number or an expression.
                            The default is 0.
                          x-kubernetes-preserve-unknown-fields: true
                        samples:
                          description: "The values to count: a list, or an expression that gives one."
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                      - samples
                      type: object
                    when:
                      description: >-
                        A condition. When it is false or null the step is skipped; its dependents still
                        run, and read null.
                      maxLength: 65536
                      nullable: true
                      type: string
                    workflow:
                      description: Runs another Workflow, and gives its outputs.
                      nullable: true
                      properties:
                        inputs:
                          description: Its inputs.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        name:
                          description: A Workflow in this namespace.
                          maxLength: 253
                          minLength: 1
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                      required:
                      - name
                      type: object
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: >-
                      set exactly one of compute, agent, model, tool, vote, sandbox, codingTask,
                      approval and workflow
                    rule: "[has(self.compute), has(self.agent), has(self.model), has(self.tool), has(self.vote), has(self.sandbox), has(self.codingTask), has(self.approval), has(self.workflow)].exists_one(given, given)"
                maxItems: 2000
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              timeout:
                description: >-
                  The longest that a run may take from its start, waits for approval included.
                  The default is no limit.
                maxLength: 40
                nullable: true
                pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                type: string
              tools:
                description: The tools that `tool` steps may call, declared as an Agent's are.
                items:
                  description: One tool. Set exactly one of the fields that give its kind.
                  properties:
                    a2a:
                      description: Asks an outside agent that speaks A2A.
                      nullable: true
                      properties:
                        headersFrom:
                          description: Headers whose values are in Secrets.
                          items:
                            description: A named value that is read from a Secret.
                            properties:
                              name:
                                description: The name of the header or environment variable.
                                maxLength: 128
                                minLength: 1
                                type: string
                              secretKeyRef:
                                description: Where its value is.
                                properties:
                                  key:
                                    description: The key within the Secret.
                                    maxLength: 253
                                    minLength: 1
                                    pattern: ^[-._a-zA-Z0-9]+$
                                    type: string
                                  name:
                                    description: The Secret's name.
                                    maxLength: 253
                                    minLength: 1
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                            required:
                            - name
                            - secretKeyRef
                            type: object
                          maxItems: 8
                          type: array
                        idempotent:
                          description: >-
                            Says that asking twice does no harm, so the agent may be asked again after a
                            crash.
                          type: boolean
                        url:
                          description: The agent's address, below which its card is, or the address of the card.
                          maxLength: 2048
                          minLength: 1
                          type: string
                      required:
                      - url
                      type: object
                    agent:
                      description: Asks another Agent in this namespace.
                      nullable: true
                      properties:
                        maxDepth:
                          default: 3
                          description: >-
                            The call is refused when it would make a chain of more than this many calls
                            from Agent to Agent.
                          format: uint32
                          maximum: 5.0
                          minimum: 1.0
                          type: integer
                        name:
                          description: The Agent to ask.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                    approval:
                      description: |-
                        Makes calls wait for a person. Web search, page fetch, HTTP methods other than GET, MCP tools, A2A agents and
                        the sandbox wait even without it, unless it says `required: false`.
                      nullable: true
                      properties:
                        by:
                          default: Approvers
                          description: "Who decides: `Approvers`, who hold the RBAC verb `approve` on this object, or the `Requester`, in the thread."
                          enum:
                          - Approvers
                          - Requester
                          type: string
                        forbidSelfApproval:
                          default: false
                          description: Don't count the approval of the person who asked.
                          type: boolean
                        notify:
                          description: A webhook to call when a request starts to wait for approvers.
                          nullable: true
                          properties:
                            signingKeyRef:
                              description: The Secret key that holds the key with which each call is signed.
                              properties:
                                key:
                                  description: The key within the Secret.
                                  maxLength: 253
                                  minLength: 1
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: The Secret's name.
                                  maxLength: 253
                                  minLength: 1
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            urlRef:
                              description: The Secret key that holds the webhook's URL.
                              properties:
                                key:
                                  description: The key within the Secret.
                                  maxLength: 253
                                  minLength: 1
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: The Secret's name.
                                  maxLength: 253
                                  minLength: 1
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                          required:
                          - signingKeyRef
                          - urlRef
                          type: object
                        quorum:
                          default: 1
                          description: How many different people must approve. One rejection is enough to reject.
                          format: uint8
                          maximum: 5.0
                          minimum: 1.0
                          type: integer
                        required:
                          default: true
                          description: Set to false to let the action happen without approval.
                          type: boolean
                        timeout:
                          default: 24h
                          description: How long a request waits. One that nobody decides in time is rejected.
                          maxLength: 40
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                          type: string
                        tools:
                          description: For an MCP server, the tools that need approval. The default is all of them.
                          items:
                            maxLength: 128
                            minLength: 1
                            type: string
                          maxItems: 64
                          type: array
                      type: object
                      x-kubernetes-validations:
                      - message: "by: Requester allows neither a quorum above 1 nor forbidSelfApproval"
                        rule: self.by != 'Requester' || (self.quorum == 1 && !self.forbidSelfApproval)
                      - message: "notify tells approvers, so it can't be used with by: Requester"
                        rule: self.by != 'Requester' || !has(self.notify)
                      - fieldPath: .timeout
                        message: must be between 1s and 720h
                        rule: >-
                          duration(self.timeout) >= duration('1s') && duration(self.timeout) <=
                          duration('720h')
                    calculator:
                      description: Does exact arithmetic.
                      nullable: true
                      type: object
                    description:
                      description: Tells the model what the tool is for.
                      maxLength: 1024
                      nullable: true
                      type: string
                    documentSearch:
                      description: Searches the Agent's own knowledge.
                      nullable: true
                      properties:
                        limit:
                          default: 5
                          description: How many passages one search returns.
                          format: uint32
                          maximum: 20.0
                          minimum: 1.0
                          type: integer
                      type: object
                    http:
                      description: Sends an HTTP request made from a template.
                      nullable: true
                      properties:
                        body:
                          description: >-
                            The body, with placeholders in its strings. A string that is one placeholder
                            takes the argument's type.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        bodyFormat:
                          default: JSON
                          description: How the body is encoded.
                          enum:
                          - JSON
                          - Form
                          type: string
                        headers:
                          additionalProperties:
                            maxLength: 2048
                            type: string
                          description: Headers, with the same placeholders.
                          maxProperties: 32
                          type: object
                        headersFrom:
                          description: Headers whose values are in Secrets.
                          items:
                            description: A named value that is read from a Secret.
                            properties:
                              name:
                                description: The name of the header or environment variable.
                                maxLength: 128
                                minLength: 1
                                type: string
                              secretKeyRef:
                                description: Where its value is.
                                properties:
                                  key:
                                    description: The key within the Secret.
                                    maxLength: 253
                                    minLength: 1
                                    pattern: ^[-._a-zA-Z0-9]+$
                                    type: string
                                  name:
                                    description: The Secret's name.
                                    maxLength: 253
                                    minLength: 1
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                            required:
                            - name
                            - secretKeyRef
                            type: object
                          maxItems: 8
                          type: array
                        idempotent:
                          description: >-
                            Says that sending the request twice does no harm, so it may be repeated after a
                            crash. A GET always may.
                          type: boolean
                        method:
                          default: GET
                          description: Any method but GET waits for approval by default.
                          enum:
                          - GET
                          - POST
                          - PUT
                          - PATCH
                          - DELETE
                          type: string
                        parameters:
                          description: "The JSON Schema of the arguments that the model gives: an object with `properties` and `required`."
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        query:
                          additionalProperties:
                            maxLength: 2048
                            type: string
                          description: Query parameters. One that uses an argument which the model left out isn't sent.
                          maxProperties: 32
                          type: object
                        url:
                          description: |-
                            The address. Its path and query may use `${args.NAME}` and `${user.name}`, `${user.email}` or
                            `${user.groups}`; its host may not.
                          maxLength: 2048
                          type: string
                      required:
                      - url
                      type: object
                    mcp:
                      description: Calls tools of an MCP server.
                      nullable: true
                      properties:
                        allow:
                          description: The server's tools that the model may call.
                          items:
                            maxLength: 128
                            minLength: 1
                            type: string
                          maxItems: 64
                          minItems: 1
                          type: array
                        bind:
                          additionalProperties:
                            maxLength: 2048
                            type: string
                          description: |-
                            Arguments that are set from the user, such as `${user.email}`, on every allowed tool that takes them. The
                            model can't see or change them.
                          maxProperties: 16
                          type: object
                        command:
                          description: A program and its arguments, to speak to over stdio. Local mode only.
                          items:
                            maxLength: 1024
                            type: string
                          maxItems: 32
                          minItems: 1
                          type: array
                        env:
                          additionalProperties:
                            type: string
                          description: The program's environment, besides PATH, HOME and a few others like them.
                          maxProperties: 32
                          type: object
                        envFrom:
                          description: Environment variables whose values are in Secrets.
                          items:
                            description: A named value that is read from a Secret.
                            properties:
                              name:
                                description: The name of the header or environment variable.
                                maxLength: 128
                                minLength: 1
                                type: string
                              secretKeyRef:
                                description: Where its value is.
                                properties:
                                  key:
                                    description: The key within the Secret.
                                    maxLength: 253
                                    minLength: 1
                                    pattern: ^[-._a-zA-Z0-9]+$
                                    type: string
                                  name:
                                    description: The Secret's name.
                                    maxLength: 253
                                    minLength: 1
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                            required:
                            - name
                            - secretKeyRef
                            type: object
                          maxItems: 8
                          type: array
                        headers:
                          additionalProperties:
                            maxLength: 2048
                            type: string
                          description: Headers, which may use `${user.name}`, `${user.email}` and `${user.groups}`.
                          maxProperties: 32
                          type: object
                        headersFrom:
                          description: Headers whose values are in Secrets.
                          items:
                            description: A named value that is read from a Secret.
                            properties:
                              name:
                                description: The name of the header or environment variable.
                                maxLength: 128
                                minLength: 1
                                type: string
                              secretKeyRef:
                                description: Where its value is.
                                properties:
                                  key:
                                    description: The key within the Secret.
                                    maxLength: 253
                                    minLength: 1
                                    pattern: ^[-._a-zA-Z0-9]+$
                                    type: string
                                  name:
                                    description: The Secret's name.
                                    maxLength: 253
                                    minLength: 1
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                            required:
                            - name
                            - secretKeyRef
                            type: object
                          maxItems: 8
                          type: array
                        idempotent:
                          description: >-
                            The allowed tools that do no harm when called twice, so may be repeated after a
                            crash.
                          items:
                            maxLength: 128
                            minLength: 1
                            type: string
                          maxItems: 64
                          type: array
                        url:
                          description: The server's streamable HTTP endpoint.
                          maxLength: 2048
                          nullable: true
                          type: string
                      required:
                      - allow
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of url and command
                        rule: has(self.url) != has(self.command)
                      - message: headers and headersFrom go with url
                        rule: has(self.url) || !(has(self.headers) || has(self.headersFrom))
                      - message: env and envFrom go with command
                        rule: has(self.command) || !(has(self.env) || has(self.envFrom))
                    name:
                      description: >-
                        The name that the model calls it by. The tools of an MCP server keep their own
                        names.
                      maxLength: 48
                      minLength: 1
                      pattern: ^[A-Za-z][A-Za-z0-9_-]*$
                      type: string
                    sandbox:
                      description: >-
                        Runs shell commands and Python, and writes and deletes files, in a sealed Job.
                        Files last as long as the thread.
                      nullable: true
                      properties:
                        env:
                          additionalProperties:
                            type: string
                          description: >-
                            Environment variables, beside the image's own. The code that runs can read
                            them, so put no secret here.
                          maxProperties: 64
                          type: object
                        image:
                          description: >-
                            The container image. It needs nothing of Bridle's, and runs as a user other
                            than root.
                          maxLength: 512
                          minLength: 1
                          pattern: ^[A-Za-z0-9][A-Za-z0-9._:/@-]*$
                          type: string
                        imagePullSecret:
                          description: "The Secret with which the image is pulled. It must be labelled `bridle.dev/usable: \"true\"`."
                          nullable: true
                          properties:
                            name:
                              description: The object's name.
                              maxLength: 253
                              minLength: 1
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - name
                          type: object
                        limits:
                          description: >-
                            What one run may use. A run that needs more memory, processes, disk or output
                            ends with that reason.
                          properties:
                            cpu:
                              description: Cores, such as 2 or `500m`. The default is 2.
                              nullable: true
                              x-kubernetes-int-or-string: true
                            disk:
                              description: The work tree, HOME and `/tmp` together. The default is 2Gi.
                              maxLength: 20
                              nullable: true
                              pattern: ^([0-9]{1,15}|[0-9]{1,6}(\.[0-9]{1,3})?(Ki|Mi|Gi|k|M|G))$
                              type: string
                            memory:
                              description: The default is 2Gi.
                              maxLength: 20
                              nullable: true
                              pattern: ^([0-9]{1,15}|[0-9]{1,6}(\.[0-9]{1,3})?(Ki|Mi|Gi|k|M|G))$
                              type: string
                            output:
                              description: What one command may print. The default is 16Mi.
                              maxLength: 20
                              nullable: true
                              pattern: ^([0-9]{1,15}|[0-9]{1,6}(\.[0-9]{1,3})?(Ki|Mi|Gi|k|M|G))$
                              type: string
                            processes:
                              description: Processes and threads at one time. The default is 512.
                              format: uint32
                              maximum: 32768.0
                              minimum: 1.0
                              nullable: true
                              type: integer
                          type: object
                        network:
                          default: None
                          description: |-
                            `None` allows Unix sockets only. `Loopback` allows local ports too, and needs a cluster that enforces
                            NetworkPolicy.
                          enum:
                          - None
                          - Loopback
                          type: string
                        runtimeClassName:
                          description: A RuntimeClass, such as gVisor's or Kata's.
                          maxLength: 253
                          minLength: 1
                          nullable: true
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                        timeout:
                          description: >-
                            How long the commands of one run may take together, up to 6h. The default is
                            10m.
                          maxLength: 40
                          nullable: true
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                          type: string
                        workdir:
                          description: |-
                            Where commands run. A relative path is a folder of the work tree. An absolute one is where the tree is mounted,
                            which by default is `/sandbox/work`.
                          maxLength: 1024
                          minLength: 1
                          nullable: true
                          type: string
                      required:
                      - image
                      type: object
                    table:
                      description: Looks up rows in a CSV or JSON table.
                      nullable: true
                      properties:
                        bind:
                          additionalProperties:
                            maxLength: 2048
                            type: string
                          description: |-
                            Shows a user only the rows where each of these columns is exactly the given value, such as `${user.email}`.
                            The model doesn't see these columns.
                          maxProperties: 8
                          type: object
                        configMap:
                          description: The ConfigMap that holds the file.
                          properties:
                            name:
                              description: The object's name.
                              maxLength: 253
                              minLength: 1
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - name
                          type: object
                        dateOrder:
                          description: >-
                            The order of day and month. Needed only when the file doesn't show which month
                            01/02/2024 is in.
                          enum:
                          - DayFirst
                          - MonthFirst
                          - null
                          nullable: true
                          type: string
                        decimalMark:
                          description: >-
                            The decimal mark of the numbers. Needed only when the file doesn't show whether
                            1.234 is a thousand or one.
                          enum:
                          - Point
                          - Comma
                          - null
                          nullable: true
                          type: string
                        headerLine:
                          description: >-
                            The line of a CSV file that names the columns, from 1. By default it is found,
                            below any title.
                          format: uint32
                          maximum: 1000.0
                          minimum: 1.0
                          nullable: true
                          type: integer
                        key:
                          description: The file's key in the ConfigMap.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                      - configMap
                      - key
                      type: object
                    timeout:
                      description: How long one call may take, up to 10m. The default is 30s.
                      maxLength: 40
                      nullable: true
                      pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                      type: string
                    webFetch:
                      description: Reads a web page that the model chooses.
                      nullable: true
                      properties:
                        allow:
                          description: |-
                            Limits the tool to pages at or under these URLs, which may be private. Without it, any public address may be
                            fetched.
                          items:
                            maxLength: 2048
                            type: string
                          maxItems: 32
                          type: array
                      type: object
                    webSearch:
                      description: Searches the web.
                      nullable: true
                      properties:
                        apiKeySecretRef:
                          description: >-
                            The API key. SearXNG needs none; one given is sent as a bearer token, for a
                            proxy in front of it.
                          nullable: true
                          properties:
                            key:
                              description: The key within the Secret.
                              maxLength: 253
                              minLength: 1
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: The Secret's name.
                              maxLength: 253
                              minLength: 1
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        limit:
                          default: 5
                          description: How many results one search returns.
                          format: uint32
                          maximum: 20.0
                          minimum: 1.0
                          type: integer
                        provider:
                          description: The search service.
                          enum:
                          - SearXNG
                          - Tavily
                          - Brave
                          type: string
                        url:
                          description: >-
                            The service's base address. For Tavily and Brave the default is their public
                            API.
                          maxLength: 2048
                          nullable: true
                          type: string
                      required:
                      - provider
                      type: object
                      x-kubernetes-validations:
                      - message: SearXNG needs url
                        rule: self.provider != 'SearXNG' || has(self.url)
                      - message: Tavily and Brave need apiKeySecretRef
                        rule: self.provider == 'SearXNG' || has(self.apiKeySecretRef)
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: >-
                      set exactly one of documentSearch, calculator, table, webSearch, webFetch,
                      http, mcp, agent, a2a and sandbox
                    rule: "[has(self.documentSearch), has(self.calculator), has(self.table), has(self.webSearch), has(self.webFetch), has(self.http), has(self.mcp), has(self.agent), has(self.a2a), has(self.sandbox)].exists_one(given, given)"
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            required:
            - steps
            type: object
          status:
            description: What the operator last saw.
            nullable: true
            properties:
              conditions:
                description: "`Ready`, `Reconciling` and `Stalled`."
                items:
                  description: >-
                    Condition contains details for one aspect of the current state of this API
                    Resource.
                  properties:
                    lastTransitionTime:
                      description: >-
                        lastTransitionTime is the last time the condition transitioned from one status
                        to another. This should be when the underlying condition changed.  If that is not
                        known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: >-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              id:
                description: This Workflow's identity, as in the annotation `bridle.dev/id`.
                nullable: true
                type: string
              lastScheduleTime:
                description: The time for which the last scheduled run was created.
                format: date-time
                nullable: true
                type: string
              latestRevision:
                description: The ControllerRevision of the newest spec that passed the operator's checks.
                nullable: true
                type: string
              nextScheduleTime:
                description: When the next scheduled run is due.
                format: date-time
                nullable: true
                type: string
              observedGeneration:
                description: The generation of the spec that this status describes.
                format: int64
                nullable: true
                type: integer
              servingRevision:
                description: >-
                  The ControllerRevision that new runs are pinned to. It follows `latestRevision`
                  once that is proven to work.
                nullable: true
                type: string
              steps:
                description: How many steps the spec has.
                format: uint32
                minimum: 0.0
                nullable: true
                type: integer
              url:
                description: The Workflow's address within the cluster. Add `/runs` to start a run.
                nullable: true
                type: string
            type: object
        required:
        - spec
        title: Workflow
        type: object
    served: true
    storage: true
    subresources:
      status: {}


---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bridle-gateway
rules:
  - apiGroups: [bridle.dev]
    resources: [modelroutes]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  # It lists the runtimes, whose spans the gateway may pass on.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterrolebindings]
    resourceNames: [bridle-runtime-review]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bridle-operator
rules:
  # `patch` is for the annotation bridle.dev/id.
  - apiGroups: [bridle.dev]
    resources: [agents, workflows, workflowruns, codingtasks]
    verbs: [get, list, watch, patch]
  - apiGroups: [bridle.dev]
    resources: [agents/status, workflows/status, workflowruns/status, codingtasks/status]
    verbs: [patch]
  # Scheduled runs and their history.
  - apiGroups: [bridle.dev]
    resources: [workflowruns]
    verbs: [create, delete]
  # To grant it to runtimes.
  - apiGroups: [bridle.dev]
    resources: [codingtasks]
    verbs: [create]
  - apiGroups: [bridle.dev]
    resources: [callertickets]
    verbs: [get, list, watch, delete]
  - apiGroups: [apps]
    resources: [controllerrevisions]
    verbs: [get, list, watch, create, patch, delete]
  # Coding workers and sandboxes.
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch, create, delete]
  # The objects that make up runtimes.
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [services, serviceaccounts]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies, ingresses]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes]
    verbs: [create, patch, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [list, watch, create]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  # Kubernetes lets an account grant only what it holds, and the operator grants these to runtimes.
  - apiGroups: [""]
    resources: [configmaps, secrets]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
  - apiGroups: [bridle.dev]
    resources: [modelroutes]
    verbs: [get, list, watch, patch]
  - apiGroups: [bridle.dev]
    resources: [modelroutes/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterrolebindings]
    resourceNames: [bridle-runtime-review]
    verbs: [list, watch, patch]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    resourceNames: [bridle-runtime-review]
    verbs: [bind]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
    resourceNames: [bridle-approvals, bridle-rollout-commands]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bridle-runtime-review
rules:
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
    resourceNames: [bridle-caller-tickets, bridle-run-requesters]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bridle-models
rules:
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]

---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bridle-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [bridle.dev]
    resources: [agents, agents/status, modelroutes, workflows, workflows/status, workflowruns, workflowruns/status]
    verbs: [get, list, watch]
  - apiGroups: [bridle.dev]
    resources: [codingtasks, codingtasks/status]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bridle-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [bridle.dev]
    resources: [agents, workflows]
    verbs: [create, update, patch, delete, deletecollection, invoke]
  - apiGroups: [bridle.dev]
    resources: [workflowruns]
    verbs: [create, update, patch, delete, deletecollection]
  # `download` opens a patch once it is approved.
  - apiGroups: [bridle.dev]
    resources: [codingtasks]
    verbs: [create, update, patch, delete, deletecollection, download]
  - apiGroups: [bridle.dev]
    resources: [callertickets]
    verbs: [create]
---
# Asks Agents and starts runs, and reads no one else's traces or runs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bridle-invoker
rules:
  - apiGroups: [bridle.dev]
    resources: [agents, workflows]
    verbs: [invoke]
  # This shows the whole Workflow, which `bridle run` needs. An Agent's would show other people's requests for approval.
  - apiGroups: [bridle.dev]
    resources: [workflows/status]
    verbs: [get]
  # What the bridle command needs to reach a namespace's runtime, which then checks each request itself.
  - apiGroups: [bridle.dev]
    resources: [callertickets]
    verbs: [create]
  - apiGroups: [""]
    resources: [pods/portforward]
    resourceNames: [bridle-runtime-0, bridle-runtime-1, bridle-runtime-2]
    verbs: [get, create]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [bridle-ca]
    verbs: [get]
---
# Part of no other role. Bind it in a namespace for Agents, runs and tasks, or across the cluster for ModelRoutes too.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bridle-approver
rules:
  - apiGroups: [bridle.dev]
    resources: [agents, modelroutes, workflowruns, codingtasks]
    verbs: [get, list, watch, approve]
  - apiGroups: [bridle.dev]
    resources: [agents/status, modelroutes/status, workflowruns/status, codingtasks/status]
    verbs: [get, patch]
  # What the bridle command needs to reach a namespace's runtime, which then checks each request itself.
  - apiGroups: [bridle.dev]
    resources: [callertickets]
    verbs: [create]
  - apiGroups: [""]
    resources: [pods/portforward]
    resourceNames: [bridle-runtime-0, bridle-runtime-1, bridle-runtime-2]
    verbs: [get, create]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [bridle-ca]
    verbs: [get]
---
# Part of no other role: a backup has every user's data and password hashes. Restoring takes an administrator.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bridle-backup
rules:
  - apiGroups: [bridle.dev]
    resources: [agents, modelroutes, workflows, workflowruns, codingtasks]
    verbs: [list, backup]
  - apiGroups: [apps]
    resources: [controllerrevisions, statefulsets]
    verbs: [list]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
  # What the bridle command needs to reach a namespace's runtime, which then checks each request itself.
  - apiGroups: [bridle.dev]
    resources: [callertickets]
    verbs: [create]
  - apiGroups: [""]
    resources: [pods/portforward]
    resourceNames: [bridle-runtime-0, bridle-runtime-1, bridle-runtime-2]
    verbs: [get, create]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [bridle-ca]
    verbs: [get]

---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: bridle-gateway
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: bridle-gateway}
subjects:
  - {kind: ServiceAccount, name: bridle-gateway, namespace: bridle-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: bridle-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: bridle-operator}
subjects:
  - {kind: ServiceAccount, name: bridle-operator, namespace: bridle-system}
---
# The operator lists each runtime's account here. It also makes this the owner of the runtimes, so that an uninstall
# removes them and leaves their volumes.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: bridle-runtime-review
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: bridle-runtime-review}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: bridle-models
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: bridle-models}
subjects:
  - {kind: ServiceAccount, name: bridle-models, namespace: bridle-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: bridle-gateway
  namespace: bridle-system
  labels:
    app.kubernetes.io/part-of: bridle
    app.kubernetes.io/component: gateway
    app.kubernetes.io/name: bridle-gateway
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [controllerrevisions]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: bridle-operator
  namespace: bridle-system
  labels:
    app.kubernetes.io/part-of: bridle
    app.kubernetes.io/component: operator
    app.kubernetes.io/name: bridle-operator
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [bridle-operator]
    verbs: [get, update, patch]
  # Its own pod, whose image it gives to the pods that it creates.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get]
  # Tokens of its own account, each for one runtime or for the gateway.
  - apiGroups: [""]
    resources: [serviceaccounts/token]
    resourceNames: [bridle-operator]
    verbs: [create]
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [bridle-models]
    verbs: [create, patch, delete]
  # The state of rollouts.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: bridle-gateway
  namespace: bridle-system
  labels:
    app.kubernetes.io/part-of: bridle
    app.kubernetes.io/component: gateway
    app.kubernetes.io/name: bridle-gateway
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: bridle-gateway}
subjects:
  - {kind: ServiceAccount, name: bridle-gateway, namespace: bridle-system}

---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: bridle-operator
  namespace: bridle-system
  labels:
    app.kubernetes.io/part-of: bridle
    app.kubernetes.io/component: operator
    app.kubernetes.io/name: bridle-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: bridle-operator}
subjects:
  - {kind: ServiceAccount, name: bridle-operator, namespace: bridle-system}

---
apiVersion: v1
kind: Service
metadata:
  name: bridle-gateway
  namespace: bridle-system
  labels:
    app.kubernetes.io/part-of: bridle
    app.kubernetes.io/component: gateway
    app.kubernetes.io/name: bridle-gateway
spec:
  selector:
    app.kubernetes.io/part-of: bridle
    app.kubernetes.io/component: gateway
    app.kubernetes.io/name: bridle-gateway
  ports:
    - {name: http, port: 8080}
    - {name: metrics, port: 9090}
---
apiVersion: v1
kind: Service
metadata:
  name: bridle-operator
  namespace: bridle-system
  labels:
    app.kubernetes.io/part-of: bridle
    app.kubernetes.io/component: operator
    app.kubernetes.io/name: bridle-operator
spec:
  selector:
    app.kubernetes.io/part-of: bridle
    app.kubernetes.io/component: operator
    app.kubernetes.io/name: bridle-operator
  ports:
    - {name: metrics, port: 9090}

---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: bridle-gateway
  namespace: bridle-system
  labels:
    app.kubernetes.io/part-of: bridle
    app.kubernetes.io/component: gateway
    app.kubernetes.io/name: bridle-gateway
spec:
  replicas: 1
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/part-of: bridle
      app.kubernetes.io/component: gateway
      app.kubernetes.io/name: bridle-gateway
  template:
    metadata:
      labels:
        app.kubernetes.io/part-of: bridle
        app.kubernetes.io/component: gateway
        app.kubernetes.io/name: bridle-gateway
    spec:
      serviceAccountName: bridle-gateway
      enableServiceLinks: false
      securityContext:
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      volumes:
        - name: tokens
          projected:
            sources:
              - serviceAccountToken: {path: ledger, audience: bridle.dev/runtime/bridle-system}
      containers:
        - name: gateway
          command: [bridle-runtime]
          args:
            - gateway
            - --namespace=bridle-system
            - --ledger-url=http://bridle-runtime.bridle-system.svc:8080
            - --ledger-token-file=/tokens/ledger
          ports:
            - {name: http, containerPort: 8080}
            - {name: metrics, containerPort: 9090}
          volumeMounts:
            - {name: tokens, mountPath: /tokens, readOnly: true}
          image: "localhost/bridle:0.1.0"
          imagePullPolicy: IfNotPresent
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 100m
              memory: 64Mi
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 10
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          env:
            - name: BRIDLE_LOG
              value: "info,tantivy=warn,rmcp=warn"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: bridle-operator
  namespace: bridle-system
  labels:
    app.kubernetes.io/part-of: bridle
    app.kubernetes.io/component: operator
    app.kubernetes.io/name: bridle-operator
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/part-of: bridle
      app.kubernetes.io/component: operator
      app.kubernetes.io/name: bridle-operator
  template:
    metadata:
      labels:
        app.kubernetes.io/part-of: bridle
        app.kubernetes.io/component: operator
        app.kubernetes.io/name: bridle-operator
      annotations:
        bridle.dev/settings: b52dd0d57375253ab4838cae9b83023b90d90ac9a455c746a865164b8b692ef9
    spec:
      serviceAccountName: bridle-operator
      enableServiceLinks: false
      securityContext:
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      volumes:
        - name: settings
          configMap: {name: bridle-operator}
      containers:
        - name: operator
          command: [bridle-operator, --settings=/settings/settings.json]
          ports:
            - {name: metrics, containerPort: 9090}
          volumeMounts:
            - {name: settings, mountPath: /settings, readOnly: true}
          image: "localhost/bridle:0.1.0"
          imagePullPolicy: IfNotPresent
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 50m
              memory: 32Mi
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 10
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          env:
            - name: BRIDLE_LOG
              value: "info,tantivy=warn,rmcp=warn"
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
---
# Admits a decision only from the person that it names, for a pending request, and lets people write nothing else in
# a status. While this policy is missing, the operator approves nothing.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: bridle-approvals
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - {apiGroups: [bridle.dev], apiVersions: ["*"], operations: [UPDATE], resources: ["*/status"], scope: "*"}
  matchConditions:
    - name: not-the-operator
      expression: request.userInfo.username != 'system:serviceaccount:bridle-system:bridle-operator'
  variables:
    - {name: user, expression: "request.userInfo.username"}
    - {name: status, expression: "object.?status.orValue({})"}
    - {name: oldStatus, expression: "oldObject.?status.orValue({})"}
    - {name: decisions, expression: "object.?status.?decisions.orValue({})"}
    - {name: oldDecisions, expression: "oldObject.?status.?decisions.orValue({})"}
    - name: touched
      expression: >-
        variables.decisions.filter(id, !(id in variables.oldDecisions) || variables.oldDecisions[id] != variables.decisions[id])
    - name: open
      expression: oldObject.?status.?approvals.orValue([]).filter(a, a.state == 'Pending' && a.by == 'Approvers')
  validations:
    - message: only status.decisions may be written
      reason: Forbidden
      expression: >-
        variables.status.all(key, key == 'decisions' || (key in variables.oldStatus && variables.status[key] == variables.oldStatus[key]))
        && variables.oldStatus.all(key, key in variables.status)
    - message: a ServiceAccount can decide only if the chart's approvals.serviceAccounts lists it
      reason: Forbidden
      expression: >-
        (!request.userInfo.username.startsWith('system:serviceaccount:') || request.userInfo.username in [])
    - message: deciding needs the verb approve on this object
      reason: Forbidden
      expression: >-
        authorizer.group('bridle.dev').resource(request.resource.resource)
        .namespace(request.?namespace.orValue('')).name(request.name).check('approve').allowed()
    - message: decisions are final
      reason: Forbidden
      expression: >-
        variables.oldDecisions.all(id, id in variables.decisions && variables.oldDecisions[id].all(user,
        user in variables.decisions[id] && variables.decisions[id][user] == variables.oldDecisions[id][user]))
    - messageExpression: "'you can decide only as ' + variables.user"
      reason: Forbidden
      expression: >-
        variables.touched.all(id, variables.decisions[id].all(user,
        user == variables.user || (id in variables.oldDecisions && user in variables.oldDecisions[id])))
    - message: no such pending approval
      expression: variables.touched.all(id, variables.open.exists(a, a.id == id))
    - message: this request can't be approved by the person who made it
      reason: Forbidden
      expression: >-
        !variables.open.exists(a, a.id in variables.touched && a.?forbidSelfApproval.orValue(false)
        && a.?requestedBy.orValue('') == variables.user && variables.user in variables.decisions[a.id]
        && variables.decisions[a.id][variables.user].verdict == 'Approve')
    - message: a request takes at most 5 decisions, and a reason at most 256 bytes
      expression: >-
        variables.touched.all(id, size(variables.decisions[id]) <= 5
        && variables.decisions[id].all(user, size(bytes(string(variables.decisions[id][user].?reason.orValue('')))) <= 256))
---
# Admits the spec.requestedBy of a run or a task only from that user, or from the namespace's runtime, which names the
# caller that it authenticated. While this policy is missing, runtimes believe no such name.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: bridle-run-requesters
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - {apiGroups: [bridle.dev], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [workflowruns, codingtasks], scope: "*"}
  matchConditions:
    - {name: names-a-requester, expression: "has(object.spec.requestedBy)"}
  variables:
    - {name: user, expression: "request.userInfo.username"}
    - {name: id, expression: "object.metadata.?annotations[?'bridle.dev/id'].orValue('')"}
    - {name: oldId, expression: "oldObject.metadata.?annotations[?'bridle.dev/id'].orValue('')"}
  validations:
    # A restore from backup creates runs in other people's names. They have an id, so they never start anew.
    - messageExpression: "'spec.requestedBy must be your own username, ' + variables.user"
      reason: Forbidden
      expression: >-
        request.operation != 'CREATE' || object.spec.requestedBy == variables.user
        || variables.user == 'system:serviceaccount:' + request.namespace + ':bridle-runtime'
        || (variables.id != '' && authorizer.group('').resource('users').name(object.spec.requestedBy).check('impersonate').allowed())
    - message: a restored object that has spec.requestedBy must keep its annotation bridle.dev/id
      reason: Forbidden
      expression: >-
        request.operation != 'UPDATE'
        || variables.oldId in ['', variables.id, 'run:' + oldObject.metadata.uid, 'task:' + oldObject.metadata.uid]
---
# Admits a rollout command that names its sender only from that sender. While this policy is missing, the audit log
# takes no name from a command.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: bridle-rollout-commands
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    # The operator ignores commands that a route is created with, so a restore needs no exception.
    resourceRules:
      - {apiGroups: [bridle.dev], apiVersions: ["*"], operations: [UPDATE], resources: [modelroutes], scope: "*"}
  variables:
    - {name: now, expression: "object.metadata.?annotations.orValue({})"}
    - {name: was, expression: "oldObject.metadata.?annotations.orValue({})"}
    - name: tokens
      expression: >-
        ['bridle.dev/abort', 'bridle.dev/retry', 'bridle.dev/undo', 'bridle.dev/promote']
        .filter(key, key in variables.now && !(key in variables.was && variables.was[key] == variables.now[key]))
        .map(key, string(variables.now[key]))
  validations:
    - message: a command's value may have at most 512 characters
      expression: variables.tokens.all(token, size(token) <= 512)
    - messageExpression: "'a command can name only its sender, as in: TOKEN by ' + request.userInfo.username"
      reason: Forbidden
      expression: >-
        variables.tokens.all(token, !token.contains(' by ') || token.split(' by ', 2)[1] == request.userInfo.username)
---
# Admits a CallerTicket only if it states its creator's own identity. While this policy is missing, runtimes take none.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: bridle-caller-tickets
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - {apiGroups: [bridle.dev], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [callertickets], scope: "*"}
  variables:
    - {name: creating, expression: "request.operation == 'CREATE'"}
    - {name: extra, expression: "request.userInfo.?extra.orValue({})"}
  validations:
    - message: a ticket can't be changed
      expression: variables.creating || object.spec == oldObject.spec
    - messageExpression: "'a ticket must carry your own username, ' + request.userInfo.username"
      reason: Forbidden
      expression: "!variables.creating || object.spec.username == request.userInfo.username"
    - message: a ticket can carry only your own groups
      reason: Forbidden
      expression: >-
        !variables.creating || object.spec.?groups.orValue([]).all(group, group in request.userInfo.?groups.orValue([]))
    # `extra` can narrow what a login may do, so none of it may be left out.
    - message: a ticket must carry exactly your own extra attributes
      reason: Forbidden
      expression: >-
        !variables.creating || (size(object.spec.?extra.orValue({})) == size(variables.extra)
        && variables.extra.all(key, key in object.spec.extra && object.spec.extra[key] == variables.extra[key]))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: bridle-approvals
spec:
  policyName: bridle-approvals
  validationActions: [Deny]

---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: bridle-run-requesters
spec:
  policyName: bridle-run-requesters
  validationActions: [Deny]

---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: bridle-rollout-commands
spec:
  policyName: bridle-rollout-commands
  validationActions: [Deny]

---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: bridle-caller-tickets
spec:
  policyName: bridle-caller-tickets
  validationActions: [Deny]
