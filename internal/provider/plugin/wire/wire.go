// Package wire holds the messages of the provider protocol, generated from the definition of version 6.
// Version 5 is the same on the wire but for some methods' names and for what Attribute.FromProtocol5 mends.
//
// The messages are plain structs with protobuf's field tags. They are entered in no registry,
// so they cannot clash with another copy of the protocol in the same program.
package wire

//go:generate go run ./generate

import "google.golang.org/protobuf/encoding/protowire"

// message makes the struct that embeds it a protoadapt.MessageV1.
type message struct{}

func (message) ProtoMessage() {}

// Reset does nothing, since no message is used twice.
func (message) Reset() {}

// String shows nothing, since messages hold secrets.
func (message) String() string { return "message" }

// Empty is a request without fields, or a response that is of no interest.
type Empty struct{ message }

// Timestamp is google.protobuf.Timestamp.
type Timestamp struct {
	message
	Seconds int64 `protobuf:"varint,1,opt,name=seconds,proto3"`
	Nanos   int32 `protobuf:"varint,2,opt,name=nanos,proto3"`
}

// FromProtocol5 reads the two fields that version 5 numbers differently. Version 6 gives
// those numbers other wire types, so decoding has set them aside.
func (a *SchemaAttribute) FromProtocol5() {
	for rest := a.XXX_unrecognized; len(rest) > 0; {
		number, kind, size := protowire.ConsumeField(rest)
		if size < 0 {
			return
		}
		switch content := rest[protowire.SizeTag(number):size]; {
		case number == 10 && kind == protowire.VarintType:
			a.WriteOnly, a.NestedType = content[0] != 0, nil
		case number == 11 && kind == protowire.BytesType:
			a.DeprecationMessage, _ = protowire.ConsumeString(content)
		}
		rest = rest[size:]
	}
}

// Raw keeps any message encoded.
type Raw struct {
	message
	XXX_unrecognized []byte
}
