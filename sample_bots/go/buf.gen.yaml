# `buf generate` writes refereepb/ anew. go.mod pins the two plugins.
version: v2
inputs:
  - directory: proto
plugins:
  - local: [go, tool, protoc-gen-go]
    out: refereepb
    opt: [paths=source_relative, Mreferee.proto=bot/refereepb]
  - local: [go, tool, protoc-gen-go-grpc]
    out: refereepb
    opt: [paths=source_relative, Mreferee.proto=bot/refereepb]
