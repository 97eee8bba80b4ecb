package dcb

import "encoding/binary"

// Encode returns the body of a message that carries the parts of s that are not
// nil. With CommandGet that is the reply of a device that has these settings.
func Encode(command Command, s Settings) []byte {
	return encode(binary.NativeEndian, command, s)
}

func encode(order binary.ByteOrder, command Command, s Settings) []byte {
	ieee := appendStruct(order, nil, attrETS, s.ETS)
	ieee = appendStruct(order, ieee, attrPFC, s.PFC)
	ieee = appendStruct(order, ieee, attrBuffer, s.Buffer)
	ieee = appendTable(order, ieee, attrAppTable, s.Apps, func(app App) Selector { return app.Selector })
	ieee = appendTable(order, ieee, attrTrustTable, s.Trust, func(selector Selector) Selector { return selector })
	ieee = appendStruct(order, ieee, attrPeerETS, s.PeerETS)
	ieee = appendStruct(order, ieee, attrPeerPFC, s.PeerPFC)

	body := appendAttribute(order, []byte{0, byte(command), 0, 0}, attrNetdev, append([]byte(s.Netdev), 0))
	body = appendAttribute(order, body, attrIEEE, ieee)
	return appendStruct(order, body, attrDCBX, s.DCBX)
}

func appendStruct[T any](order binary.ByteOrder, data []byte, kind uint16, value *T) []byte {
	if value == nil {
		return data
	}
	encoded, _ := binary.Append(nil, order, value) // fails only for a type without a fixed size
	return appendAttribute(order, data, kind, encoded)
}

func appendTable[T any](order binary.ByteOrder, data []byte, kind uint16, table []T, selector func(T) Selector) []byte {
	if table == nil {
		return data
	}
	var entries []byte
	for _, entry := range table {
		entryKind := uint16(attrStandardApp)
		if selector(entry) == ByPCP {
			entryKind = attrPCPApp
		}
		entries = appendStruct(order, entries, entryKind, &entry)
	}
	return appendAttribute(order, data, kind, entries)
}
