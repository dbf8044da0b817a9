version: v2
modules:
  - path: protos
lint:
  use:
    - STANDARD
  except:
    # Referee, BotMessage and RefereeMessage are the published names.
    - SERVICE_SUFFIX
    - RPC_REQUEST_STANDARD_NAME
    - RPC_RESPONSE_STANDARD_NAME
