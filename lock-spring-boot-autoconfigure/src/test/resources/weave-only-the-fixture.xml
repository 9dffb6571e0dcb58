<aspectj>
	<weaver options="-Xlint:ignore">
		<include within="dev.distlock.jvm..*"/>
	</weaver>
</aspectj>
