package lab

// Needs is what an experiment asks of the target and the scheduler. A target
// that cannot meet them gives a skip that says why.
type Needs struct {
	// Groups means consumer groups.
	Groups bool
	// Idempotence means idempotent producers. Without it, producers do without where they must.
	Idempotence bool
	// Transactions means transactional producers.
	Transactions bool
	// Link means a proxy between some clients and the brokers, which cannot see into TLS.
	Link bool
	// OwnCluster means that the experiment boots another cluster, with settings of its own.
	OwnCluster bool
	// Growth means adding partitions to a topic.
	Growth bool
	// APIs names, as Kafka does, the requests that the experiment needs after its first record or
	// worker, beyond what the other needs imply. Steps skip without them too, but too late for probe to tell.
	APIs []string
	// Replicas is the number of brokers that must really copy the data.
	Replicas int
	// Faults lists what the experiment does to brokers. It then gets a cluster to itself.
	Faults []Fault
	// Quiet gives the experiment the whole machine, because it measures speed.
	Quiet bool
	// TakesTurns, with Quiet, lets the experiment run beside the steps that others which take turns have put in T.Background.
	TakesTurns bool
	// BothClients means that one attempt uses both libraries.
	BothClients bool
	// NoClient means that the experiment sends its own requests, with the package wire.
	// It runs once, whichever libraries were chosen, and before the experiments that use one.
	NoClient bool
	// Topology is how the cluster's controllers must be placed.
	Topology Topology
	// BootVersion, unless empty, is the Kafka that the cluster starts on, in place of the run's. It goes with the fault Upgrade.
	BootVersion string
}

// Fault is something done to a broker.
type Fault string

// The faults. Each implies the means to undo it.
const (
	// Kill is SIGKILL.
	Kill Fault = "kill"
	// Stop is SIGTERM: a controlled shutdown.
	Stop Fault = "stop"
	// Pause is SIGSTOP.
	Pause Fault = "pause"
	// Cut is any fault on the network between brokers.
	Cut Fault = "cut"
)

// The faults that leave a cluster changed, so that no other attempt gets it. Package fault describes each.
const (
	PowerCut     Fault = "power-cut"
	WipeDisk     Fault = "wipe-disk"
	FillDisk     Fault = "fill-disk"
	CorruptLog   Fault = "corrupt-log"
	SkewClock    Fault = "skew-clock"
	AddBroker    Fault = "add-broker"
	RemoveBroker Fault = "remove-broker"
	Upgrade      Fault = "upgrade"
	Finalize     Fault = "finalize"
)

// Topology is where a cluster's controllers run. The zero value accepts any.
type Topology string

const (
	// Combined means three nodes, each both broker and controller.
	Combined Topology = "combined"
	// Split means three brokers, and a controller in a process of its own.
	Split Topology = "split"
)
