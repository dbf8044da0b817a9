// A bot for Quarena. Replace chooseMove; proto/referee.proto explains every message.
package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"strconv"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	pb "bot/refereepb"
)

const defaultSamples = 8

// evaluate is from -1, a certain loss for this bot, to 1, a certain win.
func evaluate(turn *pb.Turn, move string) float64 {
	return 0
}

// chooseMove plays the best of a few random moves. start names the game, its options and this
// bot's seat.
func chooseMove(start *pb.Start, turn *pb.Turn, rng *rand.Rand) *pb.Move {
	samples, err := strconv.Atoi(start.Params["samples"])
	if err != nil { // the event does not set it
		samples = defaultSamples
	}
	// BudgetMs is the most that this move may take, and 0 if there is no clock.
	deadline := time.Now().Add(time.Duration(turn.BudgetMs) * time.Millisecond / 20)

	best, bestScore, nodes := "", -2.0, 0
	for nodes < cmp.Or(int(turn.Nodes), samples) {
		move := turn.Legal[rng.IntN(len(turn.Legal))]
		score := evaluate(turn, move)
		nodes++
		if score > bestScore {
			best, bestScore = move, score
		}
		if turn.BudgetMs > 0 && time.Now().After(deadline) {
			break
		}
	}
	return &pb.Move{Id: turn.Id, Text: best, Score: &bestScore, Nodes: new(float64(nodes))}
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

	hello := &pb.Hello{
		Name:       "go-starter",
		Instance:   strconv.Itoa(rand.Int()),
		ScoreScale: &pb.ScoreScale{Even: 0, Win: new(1.0)},
		// What an event may set in `params`, and `arena tune` may vary.
		Params: []*pb.Param{{
			Name:         "samples",
			DefaultValue: strconv.Itoa(defaultSamples),
			Min:          new(1.0),
			Max:          new(1000.0),
			Whole:        true,
		}},
	}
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
			move := chooseMove(start, kind.Turn, rng)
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
