@echo off
rem Interesting while the toy compiler ends with this one status:
rem   cargo build --release --examples
rem   spv-reduce examples\particles.spv --test examples\test.cmd
setlocal
set "PATH=%PATH%;%~dp0..\target\release\examples"
toy_compiler.exe "%~1" 2>nul
if %errorlevel% equ 70 exit /b 0
exit /b 1
