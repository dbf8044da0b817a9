// A bot for Quarena. Replace chooseMove; proto/referee.proto explains every message.
package main

import (
	"context"
	"errors"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"strconv"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	pb "bot/refereepb"
)

// chooseMove returns one of turn.Legal. start names the game, its options and this bot's seat.
func chooseMove(start *pb.Start, turn *pb.Turn, rng *rand.Rand) string {
	return turn.Legal[rng.IntN(len(turn.Legal))]
}

// play plays games until the referee closes the stream, and then returns io.EOF.
func play(address, token string) error {
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx := metadata.AppendToOutgoingContext(context.Background(), "authorization", "Bearer "+token)
	stream, err := pb.NewRefereeClient(conn).Play(ctx)
	if err != nil {
		return err
	}
	// A failed Send ends the stream, and the next Recv says why.
	send := func(message *pb.BotMessage) { _ = stream.Send(message) }

	hello := &pb.Hello{Name: "go-starter", Instance: strconv.Itoa(rand.Int())}
	send(&pb.BotMessage{Kind: &pb.BotMessage_Hello{Hello: hello}})
	var start *pb.Start
	var rng *rand.Rand
	for {
		message, err := stream.Recv()
		if err != nil {
			return err
		}
		// An end needs no answer, nor does a kind from a later protocol.
		switch kind := message.Kind.(type) {
		case *pb.RefereeMessage_Start:
			start = kind.Start
			rng = rand.New(rand.NewPCG(uint64(start.Seed), 0))
			send(&pb.BotMessage{Kind: &pb.BotMessage_Ready{Ready: &pb.Ready{}}})
		case *pb.RefereeMessage_Turn:
			move := &pb.Move{Id: kind.Turn.Id, Text: chooseMove(start, kind.Turn, rng)}
			send(&pb.BotMessage{Kind: &pb.BotMessage_Move{Move: move}})
		}
	}
}

func main() {
	log.SetFlags(0)
	address := os.Getenv("ARENA_ADDRESS")
	if address == "" {
		log.Fatal("ARENA_ADDRESS is not set; start this bot with `arena run event.toml`")
	}
	if err := play(address, os.Getenv("ARENA_TOKEN")); !errors.Is(err, io.EOF) {
		log.Fatal(err)
	}
}
