package access

import "github.com/cubist-db/cubist/internal/sqlerr"

// Event is something that a client did or tried.
type Event struct {
	Action, Project string
	Object          string // a cube, job or user; never a secret
}

// maxAudited bounds the text that a client can put into an entry.
const maxAudited = 256

// Record writes an event to the audit log, with the error that it ended in.
func (c *Control) Record(who *Principal, event Event, err error) {
	entry := c.Audit.Log().Str("log", "audit").Str("via", who.Peer.Via)
	if who.Peer.Address.IsValid() {
		entry.Stringer("client", who.Peer.Address.Unmap())
	}
	for _, field := range [][2]string{{"user", who.Name}, {"project", event.Project}, {"object", event.Object}} {
		if text := field[1]; text != "" {
			entry.Str(field[0], text[:min(len(text), maxAudited)])
		}
	}
	// Only the code: an error's text can quote what the client sent.
	if entry.Bool("ok", err == nil); err != nil {
		entry.Str("code", sqlerr.From(err).Code)
	}
	entry.Msg(event.Action[:min(len(event.Action), maxAudited)])
}
