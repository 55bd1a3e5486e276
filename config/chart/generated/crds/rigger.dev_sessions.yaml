---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: sessions.rigger.dev
spec:
  group: rigger.dev
  names:
    categories:
    - rigger
    kind: Session
    listKind: SessionList
    plural: sessions
    singular: session
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.rig
      name: Rig
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.quota.used
      name: Children
      type: integer
    - jsonPath: .status.quota.limit
      name: Quota
      type: integer
    - jsonPath: .status.usage.inputTokens
      name: Tokens-In
      type: integer
    - jsonPath: .status.usage.outputTokens
      name: Tokens-Out
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Session is one run of a Rig. It pins the Rig's definitions when it starts,
          survives restarts of the operator, and never runs again once finished.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec starts the run and steers it.
            properties:
              activeDeadlineSeconds:
                description: |-
                  ActiveDeadlineSeconds fails the Session this long after it started. Time
                  spent suspended does not count.
                format: int64
                type: integer
              approvals:
                description: |-
                  Approvals decide the calls in status.pendingApprovals. Writing one needs the
                  verb "approve" on the Session.
                items:
                  description: Approval is a person's decision on one tool call.
                  properties:
                    by:
                      description: By records who decided. Where set, it must be the
                        user who writes the entry.
                      maxLength: 512
                      type: string
                    decision:
                      description: Decision is Approve, which releases this one call,
                        or Deny.
                      enum:
                      - Approve
                      - Deny
                      type: string
                    id:
                      description: ID is the id of an entry in status.pendingApprovals.
                      maxLength: 128
                      type: string
                    reason:
                      description: Reason is recorded, and on a denial is told to
                        the model.
                      maxLength: 4096
                      type: string
                  type: object
                maxItems: 4096
                type: array
              cancel:
                description: Cancel ends the Session for good, and aborts its calls
                  in flight.
                type: boolean
              closeAgents:
                description: CloseAgents lists ids from status.children to close for
                  good, with their descendants.
                items:
                  maxLength: 64
                  type: string
                maxItems: 4096
                type: array
              input:
                description: Input is the primer's first message. It cannot change.
                maxLength: 524288
                type: string
              interactive:
                description: |-
                  Interactive makes the Session go Idle after each answer and await messages.
                  Set it to false to let the Session finish.
                type: boolean
              limits:
                description: Limits may only tighten the Rig's; 0 or absent keeps
                  the Rig's. They cannot change.
                properties:
                  depth:
                    description: |-
                      Depth is the number of levels of agents, the primers' included: 1 permits no
                      child. A Rig's default is 3.
                    format: int32
                    type: integer
                  modelCalls:
                    description: |-
                      ModelCalls bounds a Session's model calls, retries and hustles included. A
                      Rig's default is 2000.
                    format: int32
                    type: integer
                  quota:
                    description: |-
                      Quota is the number of children that a Session may ever start. Nothing
                      refunds it. A Rig's default is 64.
                    format: int32
                    type: integer
                  tokens:
                    description: Tokens bounds a Session's input and output tokens
                      together. It has no default.
                    format: int64
                    type: integer
                type: object
              messages:
                description: Messages are further inputs, delivered in order and once
                  for each id.
                items:
                  description: Message is an input for a primer.
                  properties:
                    id:
                      description: ID is any text that is unique within the Session.
                      maxLength: 64
                      type: string
                    interrupt:
                      description: Interrupt stops the primer's current turn before
                        the message is delivered.
                      type: boolean
                    primer:
                      description: Primer names the primer to tell. The default is
                        the Session's.
                      maxLength: 253
                      type: string
                    text:
                      description: Text is what the primer is told.
                      maxLength: 524288
                      type: string
                  type: object
                maxItems: 1024
                type: array
              primer:
                description: |-
                  Primer names the primer that gets the input. The default is the Rig's active
                  primer. It cannot change.
                maxLength: 253
                type: string
              rig:
                description: Rig names the Rig to run, in this namespace. It cannot
                  change.
                maxLength: 253
                type: string
              rigRevision:
                description: |-
                  RigRevision keeps the Session Pending until the Rig has this revision, as
                  printed by "kubectl rig validate".
                maxLength: 128
                type: string
              suspend:
                description: Suspend pauses the Session. Set it to false to resume.
                type: boolean
              ttlSecondsAfterFinished:
                description: |-
                  TTLSecondsAfterFinished deletes the Session this long after it finished.
                  Leave it out of a Session kept in Git, which would be recreated and run again.
                format: int32
                type: integer
            type: object
          status:
            default:
              observedGeneration: -1
            description: Status is a bounded view of the Session's journal.
            properties:
              acceptedMessages:
                description: |-
                  AcceptedMessages lists the ids of the messages that are in the journal: those
                  that are still in spec.messages, and the latest 256.
                items:
                  type: string
                type: array
              acceptedMessagesTruncated:
                description: AcceptedMessagesTruncated says that acceptedMessages
                  leaves out older ones.
                type: boolean
              children:
                description: Children is the whole tree below the primers, closed
                  agents too.
                items:
                  description: Child is an agent that another started.
                  properties:
                    depth:
                      description: 'Depth is its level: 1 for the child of a primer.'
                      format: int32
                      type: integer
                    id:
                      description: ID identifies the agent. Ids sort in the order
                        of starting.
                      type: string
                    loop:
                      description: Loop is the Loop that it runs.
                      type: string
                    name:
                      description: Name is what its parent called it.
                      type: string
                    outcome:
                      description: 'Outcome is how its last turn ended: completed,
                        interrupted, failed or timed_out.'
                      type: string
                    parentID:
                      description: ParentID is the id of the agent that started it.
                      type: string
                    state:
                      description: State is working, idle, or unavailable once it
                        is closed.
                      type: string
                  type: object
                maxItems: 256
                type: array
              childrenTruncated:
                description: ChildrenTruncated says that children leaves some out.
                type: boolean
              completionTime:
                description: CompletionTime is when the Session finished.
                format: date-time
                type: string
              conditions:
                description: |-
                  Conditions are Ready, Reconciling, Stalled and Finished. Ready always carries
                  the reason, and a message that says what to do.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              depth:
                description: Depth gives the deepest level reached against the limit.
                properties:
                  limit:
                    description: Limit is the number of levels permitted, the primers'
                      included.
                    format: int32
                    type: integer
                  reached:
                    description: Reached is the deepest level at which an agent started.
                      Primers stand at 0.
                    format: int32
                    type: integer
                type: object
              journal:
                description: Journal says how far the journal had come. It is never
                  lowered.
                properties:
                  sequence:
                    description: Sequence is the number of records that were on disk.
                    format: int64
                    type: integer
                  storeID:
                    description: StoreID identifies the store that holds the journal.
                    type: string
                type: object
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              output:
                description: Output is the primer's latest answer, cut to 32 KiB.
                maxLength: 32768
                type: string
              outputTruncated:
                description: OutputTruncated says that output was cut. "kubectl rig
                  output" gives the whole.
                type: boolean
              pendingApprovals:
                description: PendingApprovals are the tool calls that wait for an
                  entry in spec.approvals.
                items:
                  description: PendingApproval is a tool call that waits for a person.
                  properties:
                    agentID:
                      description: AgentID is the id of the agent that made the call.
                      type: string
                    arguments:
                      description: Arguments are the call's arguments, as JSON.
                      type: string
                    argumentsTruncated:
                      description: ArgumentsTruncated says that arguments was cut.
                        "kubectl rig approve" shows the whole.
                      type: boolean
                    id:
                      description: ID is what an entry in spec.approvals must name.
                      type: string
                    loop:
                      description: Loop is that agent's Loop.
                      type: string
                    tool:
                      description: Tool is the name of the tool.
                      type: string
                  type: object
                maxItems: 256
                type: array
              pendingApprovalsTruncated:
                description: |-
                  PendingApprovalsTruncated says that more wait than are listed. They appear
                  as the listed ones are decided.
                type: boolean
              phase:
                description: Phase sums up the Session. Succeeded, Failed and Cancelled
                  are final.
                enum:
                - Pending
                - Running
                - AwaitingApproval
                - Idle
                - Suspended
                - Succeeded
                - Failed
                - Cancelled
                type: string
              quota:
                description: Quota counts the children started against the limit.
                properties:
                  limit:
                    description: Limit is the number of children that the Session
                      may ever start.
                    format: int32
                    type: integer
                  used:
                    description: Used is the number that it has started.
                    format: int32
                    type: integer
                type: object
              refusals:
                additionalProperties:
                  format: int64
                  type: integer
                description: Refusals counts the refused delegation requests, by kind.
                type: object
              revision:
                description: Revision is the Rig revision that the Session is pinned
                  to.
                type: string
              startTime:
                description: StartTime is when the Session started.
                format: date-time
                type: string
              tombstones:
                description: Tombstones are the children that were closed for good.
                items:
                  description: Tombstone is a child that was closed for good. Its
                    quota stays spent.
                  properties:
                    id:
                      description: ID is the id of the child.
                      type: string
                    loop:
                      description: Loop is the Loop that it ran.
                      type: string
                    reason:
                      description: |-
                        Reason is ClosedByParent, ClosedByOperator, AncestorClosed, SessionEnded,
                        RuntimeUnavailable or DefinitionChanged.
                      type: string
                    time:
                      description: Time is when it was closed.
                      format: date-time
                      type: string
                  type: object
                maxItems: 256
                type: array
              tombstonesTruncated:
                description: TombstonesTruncated says that tombstones leaves some
                  out.
                type: boolean
              usage:
                description: Usage counts the calls and tokens of the whole tree.
                properties:
                  inputTokens:
                    description: InputTokens is the sum that the providers reported,
                      cached tokens included.
                    format: int64
                    type: integer
                  modelCalls:
                    description: ModelCalls counts attempts at model calls, hustles
                      included.
                    format: int64
                    type: integer
                  outputTokens:
                    description: OutputTokens is the sum that the providers reported.
                    format: int64
                    type: integer
                  toolCalls:
                    description: ToolCalls counts tool calls.
                    format: int64
                    type: integer
                type: object
            type: object
            x-kubernetes-map-type: atomic
        type: object
    served: true
    storage: true
    subresources:
      status: {}
