// Package history is the record of what happened during one attempt at an
// experiment: a list of events, stored as JSON Lines.
//
// Lines stand in the order in which the lab received them. That is the true
// order for any one actor; across actors, compare T.
package history

import (
	"encoding/json"
	"iter"
	"time"
)

// Type says what an event records, and so which of its fields are set.
type Type string

// The event types. A reader ignores those that it does not know.
const (
	// Step begins the part of the experiment that Name describes.
	Step Type = "step"
	// Mark notes a moment that the judge will look for by Name.
	Mark Type = "mark"
	// Settings holds the effective Settings of the client, topic or broker called Actor.
	Settings Type = "settings"
	// Timer gives the Duration in force for the timer called Name.
	Timer Type = "timer"
	// Param gives the Count in force for the experiment's parameter called Name.
	Param Type = "param"
	// Trait says that the library under test has the client.Trait called Name.
	Trait Type = "trait"
	// Measure is a Value that the lab read off something, such as a size or a CPU time. Name ends in its unit.
	Measure Type = "measure"
	// Request is the answer, in Code and Error, to the administrative request called Name.
	Request Type = "request"
	// Answer is the end of the request called Name, which was sent at Start to the broker whose address is Actor.
	// Exchange has both. Error is set if no well-formed answer came.
	Answer Type = "answer"
	// Topic says that Topic now has Count partitions.
	Topic Type = "topic"
	// SendStart is the start of a send by a process that may be killed. Its Send follows even then, as unknown.
	SendStart Type = "send_start"
	// Send is the end of a send that was due at Start. See Status.
	Send Type = "send"
	// Transaction is the end of Txn. Name is "commit" or "abort", asked for at
	// Start; Status says whether that took effect. Without this event, Txn is open.
	Transaction Type = "transaction"
	// Process is a consumer finishing a record.
	Process Type = "process"
	// Stumble is a consumer's handler failing on a record.
	Stumble Type = "stumble"
	// Seek moves a consumer to Offset on purpose or, without an Actor, its whole Group.
	Seek Type = "seek"
	// Commit is a consumer's explicit commit of Offset. Error is set if it failed,
	// and Status is Rejected if that is because the consumer had been evicted.
	Commit Type = "commit"
	// Committed is a group's Offset as the broker reports it; -1 means none.
	Committed Type = "committed"
	// Membership is a Group as its coordinator describes it: Name is the protocol,
	// Count the number of members, and Settings has the state and the assignor.
	// In a share group, Value is the sum of the members' partitions.
	Membership Type = "membership"
	// Assign gives Partitions to Actor.
	Assign Type = "assign"
	// Revoke is Actor handing Partitions back.
	Revoke Type = "revoke"
	// Lose is Actor finding out that Partitions were taken from it some time ago. With the Name "closing",
	// a Java consumer was leaving its group, when it also says so of the partitions that it has during a rebalance.
	Lose Type = "lose"
	// Ready is a worker that has started, and waits to be told to join its group.
	Ready Type = "ready"
	// Hold is a worker stopping at its hold point.
	Hold Type = "hold"
	// ClientError is an error that a client library reported outside any send or commit.
	ClientError Type = "client_error"
	// Retry stands for Count errors like Error, which the library of Actor met and kept to itself.
	Retry Type = "retry"
	// Defect is an answer to the request called Name that Kafka never gives. Error describes it.
	Defect Type = "defect"
	// Stuck is a client or a transaction that will make no more progress. Text says which, and Name who is to blame, if that is known.
	Stuck Type = "stuck"
	// Fault is the action Name on Actor: begun at Start, and confirmed at T. A
	// network fault lasts until T, and Count is how many frames it struck. Of a power cut, it is the bytes that were lost. Text may say more.
	Fault Type = "fault"
	// Scheduled is an entry of a schedule that is over: Name is the fault as planned, Actor the victim that it
	// found, and the time from Start counts as its own. Its Case labels the fault's other events. In a hunt, Text has the states that it met.
	Scheduled Type = "scheduled"
	// Exit is the broker Actor ending by itself, after a fault that may cause that, or at the hands of an attached cluster's owner. Text says which.
	Exit Type = "exit"
	// Version says that the node Actor runs the release Name. Settings has what has changed since its last such event,
	// as "old → new", under "default NAME", "feature NAME" or "API NAME".
	Version Type = "version"
	// Replicas is a partition's Leader, ISR, ELR and high watermark (Offset, -1 if unknown).
	Replicas Type = "replicas"
	// Controller names the active controller in Leader.
	Controller Type = "controller"
	// Read is a record that the lab found in the log, in the pass called Name.
	Read Type = "read"
	// ReadEnd says that the pass called Name read Partition up to its high watermark, Offset.
	ReadEnd Type = "read_end"
	// Row is a record that the lab found outside Kafka, in the table called Name.
	Row Type = "row"
	// Fate says that Count records from ID on met the fate called Name. Only old scenarios have it: reading turns all but "late" into sends and rows.
	Fate Type = "fate"
	// Load begins a scenario's load on Topic, at Value records a second, with the record ID.
	// If its order is judged, the records take Count keys in turn, and Key spells them. Name is "http" or "command"
	// if the load goes to the app itself, and a send's Partition is then the instance. Settings has its idle gaps.
	Load Type = "load"
	// Exempt is Count records of a scenario, from ID on, that are not meant to come out.
	Exempt Type = "exempt"
	// Total is what an app's last output for Key holds, in Value, after Count outputs. Settings has the "least" and the "most" that its input allows.
	Total Type = "total"
	// Cause says why Count records, the first of them ID, did not come out: Name is what the instance Actor did at Start.
	// Key may name a topic or a key, and Text has the instance's log at that moment.
	Cause Type = "cause"
	// Check is the user's own rule ending with the exit status Code. Text is what it printed.
	Check Type = "check"
	// Workers begins a benchmark's trial with Count workers. Whatever concerns one of them then has it as its Actor.
	Workers Type = "workers"
	// Confirmed is Count acknowledged records of Topic, from the number ID on, of the benchmark's producer called Name.
	Confirmed Type = "confirmed"
	// Received is the same for records that the subscription Group read.
	Received Type = "received"
	// Unproven ends a wait for the readers. Text says why what they lack proves no loss.
	Unproven Type = "unproven"
	// Example describes, in Text, one case of the count called Name.
	Example Type = "example"
	// Caveat has, in Text, a sentence for the verdict.
	Caveat Type = "caveat"
	// Stall says that the lab should have woken at Start, and got no CPU until T.
	Stall Type = "stall"
	// End closes the history. Status says how the attempt ended, and Error why.
	End Type = "end"
)

// Status is how a send, a transaction or an attempt ended.
type Status string

// How a send ends.
const (
	// Acked means that the broker confirmed the record.
	Acked Status = "acked"
	// Rejected means that the record is certainly not in the log.
	Rejected Status = "rejected"
	// Unknown means that the record may or may not be in the log, as after a timeout.
	Unknown Status = "unknown"
)

// How an attempt ends.
const (
	// Completed means that every step ran. Error is set if cleaning up then failed.
	Completed Status = "completed"
	// Skipped means that the target or client lacks something.
	Skipped Status = "skipped"
	// Expired means that something the claim promises did not happen in time.
	Expired Status = "expired"
	// Contradicted means that the attempt could not go on, for a Defect of the target's or something that is Stuck.
	Contradicted Status = "contradicted"
	// Unreached means that the situation under test never came about.
	Unreached Status = "unreached"
	// Broken means that the lab itself failed.
	Broken Status = "broken"
)

// Event is one line of a history. Its Type says which fields are set.
type Event struct {
	// T counts from the start of the attempt, on the host's monotonic clock.
	T    time.Duration `json:"t"`
	Type Type          `json:"type"`
	// Case tells apart the variants of one experiment.
	Case  string `json:"case,omitempty"`
	Actor string `json:"actor,omitempty"`
	Name  string `json:"name,omitempty"`
	// Topic and Group are the experiment's short names, without the run's prefix.
	Topic     string `json:"topic,omitempty"`
	Group     string `json:"group,omitempty"`
	Partition int32  `json:"partition,omitempty"`
	Offset    int64  `json:"offset,omitempty"`
	// ID is a record's number within its topic. It survives duplication and
	// truncation, which offsets do not. It is -1 for a value that has none.
	ID int64 `json:"id,omitempty"`
	// Count, on a send, a read or a row, makes the event stand for that many records with consecutive offsets.
	Count int64 `json:"count,omitempty"`
	// Strides are the differences between their IDs, and repeat as often as needed. Without any, the IDs are consecutive.
	Strides []int64 `json:"strides,omitempty"`
	// Key is nil for a record with no key, which Kafka tells from an empty one.
	Key       *string `json:"key,omitempty"`
	Tombstone bool    `json:"tombstone,omitempty"`

	// Txn names the transaction that a send or a process belongs to. It is unique in the attempt.
	Txn string `json:"txn,omitempty"`
	// ReadCommitted is the isolation level of a process, a read or a read's end.
	ReadCommitted bool `json:"read_committed,omitempty"`

	Value    float64       `json:"value,omitempty"`
	Start    time.Duration `json:"start,omitempty"`
	Duration time.Duration `json:"duration,omitempty"`
	Status   Status        `json:"status,omitempty"`
	// Code is Kafka's error code, if a broker gave one. Error is the client's own text.
	Code     int16  `json:"code,omitempty"`
	Error    string `json:"error,omitempty"`
	TimedOut bool   `json:"timed_out,omitempty"`
	// Text is the lab's own words.
	Text string `json:"text,omitempty"`

	Partitions []int32           `json:"partitions,omitempty"`
	Leader     int32             `json:"leader,omitempty"`
	ISR        []int32           `json:"isr,omitempty"`
	ELR        []int32           `json:"elr,omitempty"`
	Settings   map[string]string `json:"settings,omitempty"`
	Exchange   *Exchange         `json:"exchange,omitempty"`
}

// Exchange is one request of Kafka's protocol, and its answer.
type Exchange struct {
	Key     int16 `json:"key"`
	Version int16 `json:"version"`
	// Request and Answer are decoded for people, with long lists and texts cut short.
	Request string `json:"request"`
	Answer  string `json:"answer,omitempty"`
	// Body is the answer as it came, from behind its correlation id.
	Body []byte `json:"body,omitempty"`
}

// Records is how many records a send or a read stands for.
func (e Event) Records() int64 { return max(e.Count, 1) }

// Positions yields the ID and the offset of each of those records. A negative one means none, and stays.
func (e Event) Positions() iter.Seq2[int64, int64] {
	return func(yield func(id, offset int64) bool) {
		id, offset := e.ID, e.Offset
		for n := int64(0); n < e.Records() && yield(id, offset); n++ {
			if len(e.Strides) > 0 {
				id += e.Strides[n%int64(len(e.Strides))]
			} else if id >= 0 {
				id++
			}
			if offset >= 0 {
				offset++
			}
		}
	}
}

// Took is the length of a send, a fault or a stall.
func (e Event) Took() time.Duration { return e.T - e.Start }

// MarshalJSON writes partition, offset and id even when they are zero, on the
// events that have them, so that other tools need not know the defaults.
func (e Event) MarshalJSON() ([]byte, error) {
	type plain Event
	type positioned struct {
		plain
		Partition int32  `json:"partition"`
		Offset    int64  `json:"offset"`
		ID        *int64 `json:"id,omitempty"`
	}
	switch e.Type {
	case Send, Process, Stumble, Read, Row:
		return json.Marshal(positioned{plain(e), e.Partition, e.Offset, &e.ID})
	case SendStart:
		return json.Marshal(struct {
			plain
			ID int64 `json:"id"`
		}{plain(e), e.ID})
	case Commit, Committed, Seek, ReadEnd, Replicas:
		return json.Marshal(positioned{plain(e), e.Partition, e.Offset, nil})
	default:
		return json.Marshal(plain(e))
	}
}
