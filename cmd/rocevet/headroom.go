package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/rocevet/rocevet/internal/change/tuning"
	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/physics"
)

func init() { register(newHeadroomCommand) }

type headroomFlags struct {
	model                                  quantityFlag[tuning.HeadroomModel]
	speed                                  quantityFlag[fabric.Speed]
	cable                                  quantityFlag[fabric.Metres]
	mtu, losslessMTU, cell, interfaceDelay quantityFlag[fabric.Bytes]

	generation                 quantityFlag[int]
	formula                    quantityFlag[string]
	smallPackets               quantityFlag[fabric.Fraction]
	eightLanes, sharedHeadroom bool
}

var spectrumFormulas = map[string]physics.SpectrumFormula{
	"current": physics.SpectrumCurrent, "2024": physics.Spectrum2024, "2021": physics.Spectrum2021, "2020": physics.Spectrum2020,
}

func newHeadroomCommand() *cobra.Command {
	var f headroomFlags
	var output outputFlags
	nic := string(driver.Reference.ID)
	cmd := &cobra.Command{
		Use:   "headroom --speed SPEED --cable LENGTH",
		Short: "Work out the PFC headroom that a link needs",
		Long: `Work out what can still arrive after a port decides to pause: bandwidth x pause round trip, term by term.

--model ` + nic + ` and --model spectrum give what that driver, or SONiC on NVIDIA Spectrum, sets aside.`,
		Example: `  rocevet headroom --speed 100G --cable 5m --mtu 9100 --cell 256
  rocevet headroom --speed 400G --cable 40m --model spectrum --generation 4`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			report, err := f.size(cmd)
			if err != nil {
				return err
			}
			return output.write(cmd, func(w io.Writer) error {
				if output.chosen() == "json" {
					return writeJSON(w, report)
				}
				return report.WriteText(w)
			})
		},
	}
	f.speed.addTo(cmd, "speed", fabric.ParseSpeed, "the link's `SPEED`, such as 100G")
	f.cable.addTo(cmd, "cable", fabric.ParseMetres, "the cable's `LENGTH`, such as 5m")
	f.mtu.addTo(cmd, "mtu", parseIPMTU, "the port's IP MTU in `BYTES` (default 9100)")
	f.losslessMTU.addTo(cmd, "lossless-mtu", parseIPMTU, "the largest lossless packet in `BYTES` (default the MTU; 1024 for spectrum)")
	f.cell.addTo(cmd, "cell", between(fabric.ParseBytes, 1, 65536), "the buffer's cell in `BYTES`, to size for small packets")
	f.interfaceDelay.addTo(cmd, "interface-delay", between(fabric.ParseBytes, 0, 1e9), "the `BYTES` that the MAC, PHY, gearbox and MACsec hold")
	f.model.addTo(cmd, "model", oneOf[tuning.HeadroomModel]("ieee", nic, "spectrum"),
		"the `MODEL`: ieee, "+nic+" or spectrum (default ieee)")
	f.generation.addTo(cmd, "generation", between(parseWhole, 1, physics.SpectrumGenerations), "spectrum: the `N` of Spectrum-N")
	f.formula.addTo(cmd, "formula", oneOf[string]("current", "2024", "2021", "2020"),
		"spectrum: the formula's `VERSION`: current, 2024, 2021 or 2020")
	f.smallPackets.addTo(cmd, "small-packets", fabric.ParseFraction, "spectrum: the `SHARE` of packets that are small (default 50%)")
	cmd.Flags().BoolVar(&f.eightLanes, "eight-lanes", false, "spectrum: the port has eight lanes")
	cmd.Flags().BoolVar(&f.sharedHeadroom, "shared-headroom", false, "spectrum: the switch has a shared headroom pool")
	output.addTo(cmd, "text", "json")
	return cmd
}

func (f *headroomFlags) size(cmd *cobra.Command) (tuning.HeadroomReport, error) {
	model := f.model.or(tuning.IEEEModel)
	link := physics.Link{
		Speed: f.speed.Value(), Cable: f.cable.Value(), MTU: f.mtu.or(9100),
		LosslessMTU: f.losslessMTU.Value(), InterfaceDelay: f.interfaceDelay.Value(),
	}
	spectrum := physics.DefaultSpectrum(f.generation.Value())
	spectrum.Formula, spectrum.EightLanes, spectrum.SharedHeadroom = spectrumFormulas[f.formula.or("current")], f.eightLanes, f.sharedHeadroom
	spectrum.PacketMTU, spectrum.SmallPackets = f.losslessMTU.or(spectrum.PacketMTU), f.smallPackets.or(spectrum.SmallPackets)

	var err error
	switch {
	case !f.speed.Known() || !f.cable.Known():
		err = errors.New("give --speed and --cable, as in --speed 100G --cable 5m")
	case link.LosslessMTU > link.MTU:
		err = fmt.Errorf("--lossless-mtu %d is above the MTU of %d", link.LosslessMTU, link.MTU)
	case model == tuning.SpectrumModel && !f.generation.Known():
		err = errors.New("--model spectrum needs --generation, such as 4 for Spectrum-4")
	case model == tuning.SpectrumModel && f.cell.Known():
		err = errors.New("--cell does not go with --model spectrum, where --generation sets it")
	case model != tuning.SpectrumModel:
		for _, name := range []string{"generation", "formula", "small-packets", "eight-lanes", "shared-headroom"} {
			if cmd.Flags().Changed(name) {
				err = fmt.Errorf("--%s needs --model spectrum", name)
			}
		}
	}
	if err != nil {
		return tuning.HeadroomReport{}, err
	}
	return tuning.SizeHeadroom(model, link, f.cell.Value(), spectrum), nil
}
