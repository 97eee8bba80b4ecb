package longhorn

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rocevet/rocevet/internal/fabric"
)

// kind is a kind of object, by the name that kubectl knows it by.
type kind string

const (
	kubeNodes        kind = "nodes"
	pods             kind = "pods"
	leases           kind = "leases"
	longhornNodes    kind = "nodes.longhorn.io"
	volumes          kind = "volumes.longhorn.io"
	engines          kind = "engines.longhorn.io"
	replicas         kind = "replicas.longhorn.io"
	settings         kind = "settings.longhorn.io"
	instanceManagers kind = "instancemanagers.longhorn.io"
	shareManagers    kind = "sharemanagers.longhorn.io"
)

var customKinds = []kind{settings, longhornNodes, volumes, engines, replicas, instanceManagers, shareManagers}

// typeMeta says what an object is.
type typeMeta struct{ APIVersion, Kind string }

// kind returns "" for an object that is not read, such as a Secret.
func (t typeMeta) kind() kind {
	plural := kind(strings.ToLower(t.Kind) + "s")
	switch group, _, _ := strings.Cut(t.APIVersion, "/"); {
	case group == "longhorn.io" && slices.Contains(customKinds, plural+".longhorn.io"):
		return plural + ".longhorn.io"
	case group == "v1" && (plural == kubeNodes || plural == pods), group == "coordination.k8s.io" && plural == leases:
		return plural
	}
	return ""
}

// scalar is a string, which a file typed by hand may give as a number or a boolean.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(s))
	}
	if string(data) != "null" {
		*s = scalar(data)
	}
	return nil
}

// object has the fields that are read of every kind. No two kinds give one name different types.
type object struct {
	Metadata struct {
		Name, Namespace string
		Labels          map[string]scalar
		Annotations     struct {
			Report string `json:"rocevet.io/report"`
		}
		OwnerReferences []struct{ Kind string }
	}
	Spec   spec
	Status status
	Value  scalar // of a Setting

	source fabric.Source
	// seen is a time at, or shortly before, which the object was read.
	seen fabric.Fact[time.Time]
}

type spec struct {
	DataEngine, DataEngineTransport, AccessMode string
	NodeID, VolumeName, FailedAt                string
	Active                                      bool
	Disks                                       map[string]struct{ DiskType, DiskDriver string }
	InstanceManagerCPURequest                   fabric.Millicores
	DataEngineSpec                              struct{ V2 struct{ CPUMask scalar } }

	// Of a Pod.
	NodeName    string
	HostNetwork bool
	Containers  []struct {
		Env []struct {
			Name  string
			Value scalar
		}
		Resources struct{ Requests struct{ CPU scalar } }
	}

	// Of a Lease.
	HolderIdentity         string
	AcquireTime, RenewTime time.Time
	LeaseDurationSeconds   int32
}

type status struct {
	State, CurrentState                string
	CurrentNodeID, CurrentEngineNodeID string
	IP, StorageIP                      string
	Applied                            *bool
	DiskStatus                         map[string]struct{ DiskDriver string }
	DataEngineStatus                   struct {
		V2 struct{ InterruptModeEnabled scalar }
	}

	// Only forks have these two.
	ReplicaStatusMap                  map[string]struct{ Transport string }
	CurrentReplicaTransportAddressMap map[string]struct{ TCPAddress, RDMAAddress string }

	// Of a Kubernetes Node.
	Addresses   []struct{ Type, Address string }
	Allocatable struct{ CPU scalar }
}

// decodeObject names the field of a mistake, and never its value.
func decodeObject(data []byte) (*object, error) {
	o := &object{}
	err := json.Unmarshal(data, o)
	var wrongType *json.UnmarshalTypeError
	switch {
	case errors.As(err, &wrongType):
		return o, fmt.Errorf("%s has the wrong type", strings.ToLower(wrongType.Field))
	case err != nil:
		return o, errors.New("a time or other value is malformed")
	case o.Metadata.Name == "":
		return o, errors.New("it has no name")
	}
	return o, nil
}

// at locates one of the object's fields.
func (o *object) at(field string) fabric.Source {
	source := o.source
	source.What += " " + field
	return source
}

// parsed returns a field's value, which is unknown if the field is empty or malformed.
func parsed[T any, Text ~string](o *object, field string, text Text, parse func(string) (T, bool)) fabric.Fact[T] {
	if text == "" {
		return fabric.Fact[T]{}
	}
	if value, ok := parse(strings.TrimSpace(string(text))); ok {
		return fabric.Known(value, o.at(field))
	}
	return fabric.Unknown[T](fabric.Gap{Reason: fabric.NotUnderstood, Detail: fmt.Sprintf("cannot understand %.40q in %s", text, o.at(field).What)})
}

// firstStated returns the first fact that is stated, even if it is malformed:
// a broken override must not give way to what it overrides.
func firstStated[T any](facts ...fabric.Fact[T]) fabric.Fact[T] {
	for _, fact := range facts {
		if fact.Known() || fact.Gap().Reason == fabric.NotUnderstood {
			return fact
		}
	}
	return facts[len(facts)-1]
}

// notSupplied is the gap that a missing kind of object leaves.
func notSupplied[T any](k kind) fabric.Fact[T] {
	return fabric.Unknown[T](fabric.Gap{
		Detail: "it is not among the " + string(k) + " supplied", Remedy: "kubectl -n longhorn-system get " + string(k) + " -o yaml",
	})
}
