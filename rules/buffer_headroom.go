package rules

import (
	"fmt"

	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/physics"
	"github.com/rocevet/rocevet/internal/physics/lossless"
)

func judgeHeadroom(p port, class lossless.Class) outcome {
	if isLossless, known := class.Buffer.Lossless.Get(); known && !isLossless {
		return fail("PFC is on, and the class has no lossless buffer").
			want("a buffer with headroom").got("no headroom").from(class.Buffer.Lossless.Source(), class.CableSetting.Source())
	}
	graded := gradeHeadroom(p, class)
	if class.Sizing == nil {
		return graded
	}
	atBoot := class.AtBoot()
	size, least := class.Buffer.Size, atBoot.MinimumSize()
	switch {
	case size.Known() && least.Known() && size.Value() < least.Value():
		return fail("faster link, old buffers: headroom no longer covers bandwidth x pause RTT").
			want("a receive buffer of at least %d bytes, the driver's minimum at %v, %v and MTU %d",
				least.Value(), class.Speed.Value(), atBoot.CableSetting.Value(), class.PortMTU.Value()).
			got("%d bytes", size.Value()).from(size.Source(), class.Speed.Source(), class.CableSetting.Source()).
			fixedBy(fmt.Sprintf("Enlarge the lossless receive buffer to %d bytes or more, with %s.",
				physics.RoundUp(least.Value(), class.Sizing.Cell), class.Sizing.Resize)).
			verifiedBy(p.commands().Show(driver.Buffers))
	case graded.status == Pass && atBoot.CableSetting.Value() < class.CableSetting.Value() && gradeHeadroom(p, atBoot).status != Pass:
		return unknown("whether the cable setting is in force", fabric.Gap{
			Detail: "the driver stores it, and sizes headroom from it only once software owns the buffers",
			Remedy: "take the buffers from the firmware with " + class.Sizing.Resize + ", and watch traffic/discards under load",
		})
	case graded.status == Pass && !size.Known():
		return unknown("the size of the receive buffer", size.Gap())
	case graded.status == Pass && !least.Known():
		return unknown("the driver's minimum buffer", least.Gap())
	}
	return graded
}

func gradeHeadroom(p port, class lossless.Class) outcome {
	link, missing := class.Link()
	headroom := class.Headroom()
	if !headroom.Known() {
		return judgeUnseenHeadroom(p, class, missing)
	}
	var o outcome
	switch grade := link.Grade(headroom.Value(), class.Cell.Value()); {
	case grade == physics.BelowFloor:
		o = fail("headroom does not cover bandwidth x pause RTT, even with an instant peer and 1500-byte packets")
	case missing != nil:
		return p.missingLink(class, missing)
	case grade == physics.BelowNeed:
		o = warn("headroom covers bandwidth x pause RTT only if the peer stops sooner than IEEE 802.3 requires, " +
			"or frames are smaller than the MTU")
	case grade == physics.LargePackets:
		o = p.pass("headroom covers bandwidth x pause RTT, but not a flood of the smallest packets")
	default:
		o = p.pass("headroom covers bandwidth x pause RTT")
	}
	if o.onlyCounted {
		return o
	}
	o = o.want("%s", headroomArithmetic(link, class, missing)).got("%d bytes", headroom.Value()).
		from(headroom.Source(), class.Speed.Source(), class.Cable.Source(), class.PortMTU.Source())
	if class.Sizing != nil && link.Cable > class.CableSetting.Value() && link.Cable <= class.Sizing.MaxCable {
		o = p.withCableFix(o.got("%d bytes, for a cable setting of %v", headroom.Value(), class.CableSetting.Value()), class, link)
	}
	return o
}

// judgeUnseenHeadroom says what it can of a port that sizes its own buffers.
func judgeUnseenHeadroom(p port, class lossless.Class, missing *lossless.Missing) outcome {
	switch setting, known := class.CableSetting.Get(); {
	case class.Sizing != nil && missing != nil:
		return unknown(missing.What, missing.Gap)
	case class.Sizing != nil:
		return unknown("the cable length that the driver is set to", class.CableSetting.Gap())
	case known && setting < class.Cable.Value() && p.Device.Kind == fabric.Switch:
		return warn("the port sizes its headroom for a shorter cable than the declared one").
			want("a cable setting of %v", class.Cable.Value()).got("%v", setting).from(class.CableSetting.Source(), class.Cable.Source())
	case class.Buffer.SelfSized.Value() && class.Buffer.Pool != nil && class.Buffer.Pool.SharedHeadroom.Known():
		return judgeSelfSized(p, class)
	}
	return unknown("the headroom", class.Buffer.Headroom.Gap()).settledBy(p.bufferHint(p.Device.Shows().Headroom))
}

// judgeSelfSized trusts a switch's own arithmetic for a cable that is no longer than
// it was told, and checks that the pool has the room. judgeHeadroomPools adds the ports up.
func judgeSelfSized(p port, class lossless.Class) outcome {
	link, missing := class.Link()
	pool := class.Buffer.Pool.SharedHeadroom
	o := p.pass("the switch sizes the headroom for the port's speed and cable, and its headroom pool has the room")
	switch {
	case pool.Value() < link.Floor():
		o = fail("the whole headroom pool does not cover bandwidth x pause RTT of one port")
	case missing != nil:
		return p.missingLink(class, missing)
	case pool.Value() < link.Headroom():
		o = warn("the whole headroom pool covers one port only if its peer stops sooner than IEEE 802.3 requires")
	}
	return o.want("%s", headroomArithmetic(link, class, missing)).got("a pool of %d bytes", pool.Value()).
		from(pool.Source(), class.Speed.Source(), class.Cable.Source())
}

func headroomArithmetic(link physics.Link, class lossless.Class, missing *lossless.Missing) string {
	if missing != nil {
		return fmt.Sprintf("more than %d bytes, whatever %s is", link.Floor(), missing.What)
	}
	t := link.Terms()
	text := fmt.Sprintf("%d bytes at %v, %v and MTU %d = own frame %d + pause frame %d + cable %d + peer response %d + peer frame %d; "+
		"never below %d",
		t.Total(), link.Speed, link.Cable, link.MTU, t.OwnFrame, t.PauseFrame, t.Cable, t.PeerResponse, t.PeerFrame, link.Floor())
	if cell, known := class.Cell.Get(); known {
		text += fmt.Sprintf("; %d for the smallest packets in %d-byte cells", link.SmallPacketHeadroom(cell), cell)
	}
	text += ". Assumed: the slowest peer that IEEE 802.3 allows, no gearbox or MACsec"
	switch class.Cable.Source().Origin {
	case fabric.Declared:
	case fabric.Defaulted:
		text += ", the default cable length"
	default:
		text += ", a cable no longer than configured"
	}
	if class.PortMTU.Source().Origin == fabric.Defaulted {
		text += ", the default MTU"
	}
	return text
}

func judgeResume(p port, class lossless.Class) outcome {
	pause := physics.PausePoint(class.Buffer)
	resume := class.ResumePoint(pause.Value())
	switch {
	case !resume.Known():
		return unknown("the resume threshold", resume.Gap()).settledBy(p.thresholdHint())
	case !pause.Known() && class.Buffer.Alpha.Value() > 0 && class.Buffer.Reserved.Known() &&
		class.Buffer.ResumeAt.Value() <= class.Buffer.Reserved.Value():
		return p.pass("the resume threshold is within the reserved space, and pause comes above it").from(resume.Source())
	case !pause.Known():
		return unknown("the pause threshold", pause.Gap()).settledBy(p.thresholdHint())
	}
	o := p.pass("the resume threshold is below the pause threshold")
	if resume.Value() >= pause.Value() {
		o = fail("the resume threshold is not below the pause threshold")
	}
	return o.want("below %d bytes", pause.Value()).got("%d bytes", resume.Value()).from(resume.Source(), pause.Source())
}
