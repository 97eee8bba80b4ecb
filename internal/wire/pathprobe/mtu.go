package pathprobe

import (
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
)

// bisectors is how many flows bisect at once. The others wait to try the
// sizes that those find, since flows share links.
const bisectors = 2

// sizeSearch brackets one leg's MTU.
type sizeSearch struct {
	fits, fails fabric.Bytes
	limit       fabric.MTULimit // empty while nothing has failed
	next        fabric.Bytes
}

// measureMTU finds the largest packet that each flow carries in one direction.
func (p *prober) measureMTU(d direction) {
	likely := []fabric.Bytes{min(p.netdevMTU, maxPacket), p.roceMTU + p.path.Overhead(), 1500, 9000, maxPacket}
	searches := map[*flow]*sizeSearch{}
	for _, f := range p.alive(d) {
		searches[f] = &sizeSearch{fits: fabric.Bytes(minDatagram) + headerSize(p.path.Source), fails: p.ceiling(d, f) + 1}
		if d == reverse {
			likely = prefer(likely, p.ceiling(d, f))
		}
	}
	for p.err == nil {
		flows := p.nextSizes(searches, likely)
		if len(flows) == 0 {
			break
		}
		settled := p.insist(flows, func(f *flow) *shot {
			return p.oneWay(d, f, shape{tos: p.path.DSCP.ToS(), size: searches[f].next})
		})
		for _, f := range flows {
			search := searches[f]
			search.narrow(settled[f], p.silenceTells(d, f))
			if d == forward && f.notice.Kind == noticeTooBig {
				likely = prefer(likely, fabric.Bytes(f.notice.MTU))
			}
			f.legs[d].MTU = search.fits
			if search.fails == search.fits+1 && search.limit != "" {
				f.legs[d].Limit, likely = search.limit, prefer(likely, search.fits)
			}
		}
	}
	p.noteRefusals(d)
	if d == forward {
		p.chooseCarriers()
	}
}

// ceiling returns the largest size that can be tried. A reply is no larger
// than the request that reached the responder.
func (p *prober) ceiling(d direction, f *flow) fabric.Bytes {
	switch {
	case d == forward:
		return maxPacket
	case p.path.Translated:
		return f.legs[forward].MTU
	}
	return p.carriers[forward].legs[forward].MTU
}

func prefer(sizes []fabric.Bytes, size fabric.Bytes) []fabric.Bytes {
	if slices.Contains(sizes, size) {
		return sizes
	}
	return slices.Insert(sizes, 0, size)
}

// nextSizes sets the size that each flow tries next, and returns those that try one.
func (p *prober) nextSizes(searches map[*flow]*sizeSearch, likely []fabric.Bytes) []*flow {
	var flows []*flow
	bisecting := 0
	for _, f := range p.flows {
		search := searches[f]
		if search == nil || search.fails <= search.fits+1 {
			continue
		}
		if !search.guess(likely) {
			if bisecting++; bisecting > bisectors {
				continue
			}
			search.next = (search.fits + search.fails) / 2
		}
		flows = append(flows, f)
	}
	return flows
}

// guess picks a likely MTU, or the size above one, that is still in question.
func (s *sizeSearch) guess(likely []fabric.Bytes) bool {
	for _, size := range likely {
		for _, s.next = range []fabric.Bytes{size, size + 1} {
			if s.fits < s.next && s.next < s.fails {
				return true
			}
		}
	}
	return false
}

func (s *sizeSearch) narrow(settled *shot, silenceTells bool) {
	switch {
	case settled != nil && settled.tooLarge:
		s.fails, s.limit = s.next, fabric.LimitSender
	case settled != nil:
		s.fits = s.next
	case silenceTells:
		s.fails, s.limit = s.next, fabric.LimitSilent
	default:
		s.fails, s.limit = s.next, ""
	}
}

// noteRefusals tells the limits that a router announced from the silent ones.
func (p *prober) noteRefusals(d direction) {
	limited := p.where(func(f *flow) bool { return f.legs[d].Limit == fabric.LimitSilent })
	var queries map[*flow]*shot
	if d == reverse {
		queries = p.insist(limited, p.query)
	}
	// Routers limit their ICMP, so one flow's notice speaks for all with that MTU.
	announced := map[fabric.Bytes]bool{}
	for _, f := range limited {
		var last notice
		if d == forward {
			last = f.notice
		} else if query := queries[f]; query != nil {
			last = query.answer.Notice
		}
		if last.Kind == noticeTooBig {
			announced[fabric.Bytes(last.MTU)] = true
		}
	}
	for _, f := range limited {
		if announced[f.legs[d].MTU] {
			f.legs[d].Limit = fabric.LimitICMP
		}
	}
}
