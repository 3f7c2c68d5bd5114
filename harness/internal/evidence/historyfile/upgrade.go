package historyfile

import "kafkalab/harness/history"

// upgrade gives an event of the first release the type that it has today. A mark
// with nothing but a name may be any experiment's, and stays as it is.
func upgrade(e *history.Event) {
	switch mark := e.Type == history.Mark; {
	case e.Type == history.Fate:
		upgradeFate(e)
	case !mark:
	case e.Name == "load began" && e.Value > 0:
		e.Type, e.Name = history.Load, ""
	case e.Name == "workers" && e.Count > 0:
		e.Type, e.Name = history.Workers, ""
	case e.Name == "acked records" && e.Key != nil:
		e.Type, e.Name, e.Key = history.Confirmed, *e.Key, nil
	case e.Name == "read records" && e.Key != nil:
		e.Type, e.Name, e.Key = history.Received, *e.Key, nil
	case e.Name == "fault over" && e.Actor != "":
		e.Type, e.Name, e.Settings = history.Scheduled, e.Settings["planned"], nil
	case e.Error == "":
	case e.Name == "drained", e.Name == "loss unproven":
		e.Type, e.Name, e.Text, e.Error = history.Unproven, "", e.Error, ""
	case e.Name == "caveat":
		e.Type, e.Name, e.Text, e.Error = history.Caveat, "", e.Error, ""
	case e.Name == "example":
		e.Type, e.Name, e.Actor, e.Text, e.Error = history.Example, e.Actor, "", e.Error, ""
	}
}

var sendFates = map[string]history.Status{"acked": history.Acked, "failed": history.Rejected, "unknown": history.Unknown}

// upgradeFate makes rows of what was read, as it has no offsets and no order. That is also why "late" must stay.
func upgradeFate(e *history.Event) {
	switch e.Offset = -1; {
	case sendFates[e.Name] != "":
		e.Type, e.Name, e.Status = history.Send, "", sendFates[e.Name]
	case e.Name == "arrived":
		e.Type = history.Row
	case e.Name == "stored":
		e.Type, e.Name = history.Row, "final"
	}
}
