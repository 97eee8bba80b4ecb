package fabric

// Form is the kind of statement that a value came from, where a plan must know
// that to change or restore it. The reader says so, and no other code reads it off the text.
type Form uint8

// The forms. With any but OtherForm and CapturedFrame, What is the statement itself, unless the value is a default.
const (
	OtherForm Form = iota
	// CapturedFrame is a packet of a capture. Line is then its number in the file.
	CapturedFrame

	PortMTU     // the MTU of the interface itself
	L2MTU       // a limit on the whole frame (EOS)
	ProtocolMTU // the MTU of one protocol on the interface (Junos)
	ClassMTU    // a limit of one class

	TrustMode    // the statement that chooses the trusted marking
	TrustOnlyL3  // the same, when it leaves PCP out (Cumulus)
	DSCPMapUse   // binds a table of DSCPs to an interface
	PCPMapUse    // binds a table of PCPs to an interface
	PolicyAction // a policy or filter sets the class, ahead of any table

	PFCModeOn        // turns PFC on for an interface
	PFCMode          // gives it any other mode
	PFCOffEverywhere // turns PFC off for the whole switch
	PFCDirection     // turns PFC on or off for one direction (Cumulus)
	PFCByDSCP        // an entry of a profile that pauses by DSCP (Junos)
	PFCByPCP         // an entry of one that pauses by priority
	ClassPause       // makes a class of a policy pause (NX-OS)
	ClassObeysPause  // makes it obey pause, and send none
	LinkPause        // turns 802.3x pause on

	RoCEMode     // `qos roce`, or a setting under it other than the mode (Cumulus)
	RoCELossless // its mode, stated as lossless
	RoCELossy    // its mode, stated as lossy

	formCount
)

// This does not compile once there are more forms than a Fact has room for.
const _ = (formCount - 1) << originBits

// In returns the same place as a statement of that form.
func (s Source) In(form Form) Source {
	s.Form = form
	return s
}
