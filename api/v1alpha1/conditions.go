package v1alpha1

// The condition types, which follow kstatus. Reconciling and Stalled are never
// both true.
const (
	// ConditionReady always carries the reason, and a message that says what to do.
	ConditionReady = "Ready"
	// ConditionReconciling is true while the object works or waits for something.
	ConditionReconciling = "Reconciling"
	// ConditionStalled is true for a failed Session, and for a Loop or Rig whose
	// own spec must change.
	ConditionStalled = "Stalled"
	// ConditionFinished is true once a Session will never run again.
	ConditionFinished = "Finished"
)

// The reasons of a Loop's or Rig's conditions.
const (
	// ReasonValid says that every check passed.
	ReasonValid = "Valid"
	// ReasonInvalidSpec says that the object is wrong in itself. A Session can have it too.
	ReasonInvalidSpec = "InvalidSpec"
	// ReasonLoopNotFound says that a Rig lists a Loop that does not exist.
	ReasonLoopNotFound = "LoopNotFound"
	// ReasonInvalidGraph says that a Rig and its Loops do not fit together.
	ReasonInvalidGraph = "InvalidGraph"
)

// The reasons for which a Session is Pending.
const (
	ReasonRigNotFound         = "RigNotFound"
	ReasonRigNotReady         = "RigNotReady"
	ReasonRigRevisionMismatch = "RigRevisionMismatch"
	ReasonSecretNotFound      = "SecretNotFound"
	ReasonSecretUnavailable   = "SecretUnavailable"
	ReasonQueued              = "Queued"
	ReasonJournalLost         = "JournalLost"
	ReasonJournalUnreadable   = "JournalUnreadable"
	ReasonStoreUnavailable    = "StoreUnavailable"
)

// The reasons of a Session whose phase says all.
const (
	ReasonRunning          = "Running"
	ReasonAwaitingApproval = "AwaitingApproval"
	ReasonIdle             = "Idle"
	ReasonSuspended        = "Suspended"
	ReasonSucceeded        = "Succeeded"
	ReasonCancelled        = "Cancelled"
)

// The reasons for which a turn, or a Session, fails.
const (
	ReasonModelError        = "ModelError"
	ReasonBudgetExceeded    = "BudgetExceeded"
	ReasonStepLimitExceeded = "StepLimitExceeded"
	ReasonEmptyOutput       = "EmptyOutput"
	ReasonOutputInvalid     = "OutputInvalid"
	ReasonOutputTruncated   = "OutputTruncated"
	ReasonContextOverflow   = "ContextOverflow"
	ReasonToolUnavailable   = "ToolUnavailable"
	ReasonRemoteError       = "RemoteError"
	ReasonDeliveryUnknown   = "DeliveryUnknown"
	ReasonTimedOut          = "TimedOut"
	ReasonDeadlineExceeded  = "DeadlineExceeded"
	ReasonJournalFull       = "JournalFull"
)

// VerbApprove is the RBAC verb on sessions that writing an approval needs.
const VerbApprove = "approve"

// ReasonNotApplied is the reason of the Event about a message, approval or
// closeAgents entry that names nothing in its Session.
const ReasonNotApplied = "NotApplied"
